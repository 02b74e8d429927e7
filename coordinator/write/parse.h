/* Recognises and parses the statements that change tables and the catalog. */
#ifndef SKEIN_COORDINATOR_WRITE_PARSE_H
#define SKEIN_COORDINATOR_WRITE_PARSE_H

#include "coordinator/write/syntax.h"

/* Whether a statement is one of these, by its first words. */
bool sk_is_write(sk_tokens tokens);
/* Parses a whole statement, into the arena. */
sk_write_syntax *sk_write_parse(sk_arena *arena, sk_tokens tokens, sk_error *error);

#endif
