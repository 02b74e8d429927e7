/* The statements that change tables or the catalog, as commands. */
#ifndef SKEIN_STATEMENT_WRITE_H
#define SKEIN_STATEMENT_WRITE_H

#include "coordinator/statement/command.h"

/* Reads a whole statement of which sk_is_write holds. */
bool sk_parse_write(sk_parser *parser);

#endif
