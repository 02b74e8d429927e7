/* What the commands that take SQL share: their settings, their input, and a libpq connection. */
#ifndef SKEIN_CLI_CLIENT_H
#define SKEIN_CLI_CLIENT_H

#include "cli/options.h"
#include "skein/settings.h"

#include <libpq-fe.h>

/* The defaults with each --set applied. "skein." may be left off a name. Failure is wrong usage. */
bool sk_cli_settings(const sk_options *options, sk_settings *settings, sk_error *error) SK_CHECKED;

/* The text of a file, or of standard input for "-". */
const char *sk_cli_read_text(sk_arena *arena, const char *path, sk_error *error);

/* Connects and applies each --set. The caller ends the connection with PQfinish. */
PGconn *sk_cli_connect(const char *conninfo, const sk_options *options, sk_error *error);

/* Fills in the error from a failed result, or from the connection if there is none, and returns false. */
bool sk_cli_fail(sk_error *error, const PGconn *connection, const PGresult *result);

#endif
