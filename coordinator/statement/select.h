/* A query, by itself or inside another statement. */
#ifndef SKEIN_STATEMENT_SELECT_H
#define SKEIN_STATEMENT_SELECT_H

#include "coordinator/statement/portal.h"

sk_describer sk_describe_query;
/* Sends the rows of the portal's stream. */
sk_runner sk_run_rows;
/* The command of a plain query, whose text is still to be parsed. */
sk_command sk_select_command(void);

#endif
