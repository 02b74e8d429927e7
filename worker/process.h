/* What a worker asks of the operating system. */
#ifndef SKEIN_WORKER_PROCESS_H
#define SKEIN_WORKER_PROCESS_H

#include "skein/error.h"

/* Sets up the allocator and the limits on files for a worker. */
void sk_process_tune(void);
/* This machine's numeric host on the route to HOST:PORT, as it goes in an address. Sends nothing. */
char *sk_process_host_towards(const char *address, sk_error *error);

#endif
