/* Writes a fragment's tree as SQL for a worker's DuckDB. */
#ifndef SKEIN_PLANNER_EMIT_H
#define SKEIN_PLANNER_EMIT_H

#include "planner/logical/node.h"

/* The SQL is parts[0], leaves[0], parts[1], ...; a leaf may stand in it more than once. */
typedef struct {
    sk_texts parts;
    SK_LIST(const sk_node *) leaves;
} sk_emitted;

/*
 * The leaves are the SCAN, CTE and STORED nodes, each a relation as sk_relation describes it: outputs[i] of a
 * scan is its column c<i>, and outputs[i] of the others is c<source_columns[i]>. A CTE leaf stands exactly
 * once. The SQL yields `routes` and then the root's outputs, as sk_output
 * describes, each with exactly its type, and in the order that the tree gives them.
 *
 * With `shows_ids`, each FROM clause renames its columns k<id>_<position>, which is how they then appear in
 * DuckDB's profile.
 */
sk_emitted sk_emit(sk_arena *arena, const sk_node *root, sk_expressions routes, bool shows_ids);

#endif
