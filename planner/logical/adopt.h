/*
 * Copies a statement's tree, which other plans may share, into the planner. Wherever columns are matched by
 * position it puts a projection, so that later passes may drop and reorder the outputs of every other node.
 */
#ifndef SKEIN_PLANNER_LOGICAL_ADOPT_H
#define SKEIN_PLANNER_LOGICAL_ADOPT_H

#include "planner/logical/planner.h"
#include "skein/binder.h"

/* If `destination` has as many columns as the result, the result is cast to them by position. */
void sk_adopt_statement(sk_planner *planner, const sk_statement *statement, sk_columns destination);
/* What the fallback gathers of one of the statement's tables. Its `source_columns` are the table's. */
const sk_node *sk_fallback_input(const sk_planner *planner, const sk_statement *statement, size_t table);

#endif
