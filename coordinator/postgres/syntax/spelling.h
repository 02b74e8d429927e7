/*
 * The step between a query's text and DuckDB's parser. That parser refuses some of PostgreSQL's syntax and
 * forgets how other things were written, so a few tokens are spelt another way first, and what they meant is
 * put back in the tree. Nothing is given a meaning here: that is for the rules.
 *
 * In the tree, an operator has its own name again, such as #>>, similar, ~~_any or pg_catalog.~. A cast has
 * "target", its type as SQL; "written", the type's name as the query has it; and maybe "length", its first
 * modifier.
 */
#ifndef SKEIN_SYNTAX_SPELLING_H
#define SKEIN_SYNTAX_SPELLING_H

#include "coordinator/postgres/syntax/tree.h"
#include "skein/lexer.h"

typedef struct {
    sk_arena *arena;
    sk_tokens tokens;
    const char *text;   /* for the parser */
    const char **names; /* for each token, the operator that it stands for, or NULL */
    uint32_t *offsets;  /* for each token, where it is in `text` */
    bool postgres;      /* the dialect */
    bool disguised;     /* `text` cannot be run as it is */
    json_t *cte_hints;  /* MATERIALIZED or NOT MATERIALIZED, by name */
} sk_spelling;

/* The caller releases `cte_hints`. */
sk_spelling sk_spell(sk_arena *arena, const char *sql, bool postgres);
/* Returns false if the tree has a type that cannot be written. */
bool sk_spelling_restore(const sk_spelling *spelling, sk_ast *tree);
/* The query's tokens from the one where a node is: an operator's own, or else its first. Empty if unknown. */
sk_tokens sk_spelling_source(const sk_spelling *spelling, const sk_ast *node);

#endif
