/* Which statements a task runs, and on which engine. */
#ifndef SKEIN_WORKER_EXECUTION_OPEN_H
#define SKEIN_WORKER_EXECUTION_OPEN_H

#include "worker/execution/state.h"

/* Connects, and starts the first statement. */
bool sk_execution_open(sk_execution *execution, sk_error *error) SK_CHECKED;
/* After a statement whose rows were ignored or staged: starts the next. */
bool sk_execution_proceed(sk_execution *execution, sk_error *error) SK_CHECKED;
/* Stops the statement and lets go of all that was opened. */
void sk_execution_close(sk_execution *execution, bool succeeded);

#endif
