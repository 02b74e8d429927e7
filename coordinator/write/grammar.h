/* The parts of the parser of write statements. Each sk_parse_ function reads what follows the words that
 * chose it. */
#ifndef SKEIN_COORDINATOR_WRITE_GRAMMAR_H
#define SKEIN_COORDINATOR_WRITE_GRAMMAR_H

#include "coordinator/write/syntax.h"

enum {
    SK_MOST_COLUMNS = 4096
};

typedef struct {
    sk_arena *arena;
    sk_tokens tokens;
    sk_write_syntax *syntax;
    sk_error *error;
} sk_write_parser;

/* ---- phrases.c ---- */

/*
 * Consumes tokens up to the end, or to the first of the `stops` that is outside all brackets and CASE
 * expressions. The stops are phrases, and their list ends with NULL.
 */
sk_tokens sk_take_until(sk_tokens *tokens, const char *const *stops);
#define SK_STOPS(...) ((const char *const[]){__VA_ARGS__, NULL})
bool sk_peek_any(sk_tokens tokens, const char *const *phrases);
/* As sk_take_until, but a run that is empty is a syntax error. */
bool sk_expect_run(sk_write_parser *parser, const char *const *stops, sk_tokens *run) SK_CHECKED;
/* Whether a parenthesis is next that holds a query, and not a list. */
bool sk_at_subquery(sk_tokens tokens);

bool sk_expect_name(sk_write_parser *parser, const char **name) SK_CHECKED;
bool sk_expect_target(sk_write_parser *parser) SK_CHECKED;
bool sk_expect_targets(sk_write_parser *parser) SK_CHECKED;
/* Reads (a, b, ...). The second does so only if a list is next. */
bool sk_expect_names(sk_write_parser *parser, sk_texts *names) SK_CHECKED;
bool sk_accept_names(sk_write_parser *parser, sk_texts *names) SK_CHECKED;
bool sk_expect_string(sk_write_parser *parser, const char **text) SK_CHECKED;
/* Reads CASCADE or RESTRICT, if one is next, and says whether it was the first. */
bool sk_accept_cascade(sk_tokens *tokens);
/* Fails with "`what` is not supported". */
bool sk_refuse_feature(sk_write_parser *parser, const char *what, const char *hint);

/* ---- parse_rows.c ---- */

bool sk_parse_insert(sk_write_parser *parser);
bool sk_parse_update(sk_write_parser *parser);
bool sk_parse_delete(sk_write_parser *parser);
bool sk_parse_merge(sk_write_parser *parser);
bool sk_parse_truncate(sk_write_parser *parser);
bool sk_parse_transfer(sk_write_parser *parser); /* COPY */

/* ---- parse_table.c ---- */

bool sk_parse_create_table(sk_write_parser *parser);
bool sk_parse_alter(sk_write_parser *parser);

/* ---- parse_objects.c ---- */

bool sk_parse_create_view(sk_write_parser *parser);
bool sk_parse_create_macro(sk_write_parser *parser);
bool sk_parse_create_schema(sk_write_parser *parser);
bool sk_parse_create_index(sk_write_parser *parser);
bool sk_parse_drop(sk_write_parser *parser);
bool sk_parse_comment(sk_write_parser *parser);
bool sk_parse_vacuum(sk_write_parser *parser); /* and ANALYZE */

#endif
