/* The statements about roles, owners and privileges. They change the catalog in a transaction, as DDL does.
 */
#ifndef SKEIN_STATEMENT_ACCESS_H
#define SKEIN_STATEMENT_ACCESS_H

#include "coordinator/statement/command.h"

bool sk_is_access_change(sk_tokens tokens);
/* Reads a whole statement of which that holds, or gives NULL. */
const sk_write_syntax *sk_parse_access_change(sk_parser *parser);

#endif
