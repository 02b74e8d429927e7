/* The statements that change tables or the catalog, as commands. */
#ifndef SKEIN_STATEMENT_WRITE_H
#define SKEIN_STATEMENT_WRITE_H

#include "coordinator/statement/command.h"

bool sk_is_write_command(sk_tokens tokens);
/* Reads a whole statement of which that holds. */
bool sk_parse_write(sk_parser *parser);

#endif
