/* Runs SQL for skein local: results to standard output, progress to a terminal, and Ctrl-C to a cancel. */
#ifndef SKEIN_CLI_SCRIPT_H
#define SKEIN_CLI_SCRIPT_H

#include "cli/children.h"
#include "cli/client.h"

typedef struct {
    PGconn *connection;
    const char *conninfo; /* for a second connection, which asks for progress */
    const sk_options *options;
    sk_children *children;
} sk_script;

/* Runs one or more statements. The server's own error is printed as psql would, and leaves `error` empty. */
bool sk_script_run(const sk_script *script, const char *sql, sk_error *error) SK_CHECKED;

#endif
