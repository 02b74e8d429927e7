/* The pieces of grammar that several kinds of statement share. Each fills in the command. */
#ifndef SKEIN_STATEMENT_GRAMMAR_H
#define SKEIN_STATEMENT_GRAMMAR_H

#include "coordinator/statement/command.h"

/* Takes all that is left as the command's query. */
bool sk_parse_query(sk_parser *parser);
bool sk_parse_name(sk_parser *parser);
bool sk_parse_name_or_all(sk_parser *parser);
/* A list of names in parentheses, if there is one. */
bool sk_parse_columns(sk_parser *parser);

/* A parenthesis after EXPLAIN or a table's name opens either a list or the query. */
bool sk_opens_query(sk_tokens tokens);
bool sk_accept_any(sk_tokens *tokens, const char *const *phrases);
#define SK_ACCEPT_ANY(tokens, ...) sk_accept_any(tokens, (const char *const[]){__VA_ARGS__, NULL})

/* These return false. */
bool sk_parse_fail(sk_parser *parser);
bool sk_parse_refuse(sk_parser *parser, const char *sqlstate, const char *what, const char *hint);

#endif
