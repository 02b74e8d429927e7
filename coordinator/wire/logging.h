/* How the client's messages become statements of the query log. */
#ifndef SKEIN_WIRE_LOGGING_H
#define SKEIN_WIRE_LOGGING_H

#include "coordinator/wire/connection.h"

sk_bytes sk_bytes_of_text(const char *text);
/* The text to log for the statement from `start` to `end` of a script, whose last one ended at `previous`. */
sk_bytes sk_text_as_sent(const char *script, uint32_t previous, uint32_t start, uint32_t end, bool is_last);
/* Begins the log's statement for a portal that the client will run, with the message's `sql`. Takes NULL. */
void sk_log_portal(sk_connection *connection, sk_portal *portal);
/* Logs the failure of the message being handled, under its statement or whatever text it has. */
void sk_log_failure(sk_connection *connection, const sk_error *error);

#endif
