/* Lets whoever shares out the cores give a thread's to other work while that thread waits for a server. */
#ifndef SKEIN_WAITING_H
#define SKEIN_WAITING_H

#include <stdbool.h>

/* For the calling thread. `changed` is told when its waiting begins and ends, and may block at the end. */
void sk_watch_waiting(void (*changed)(void *context, bool is_waiting), void *context);

/* Pairs of these nest, and only the outermost counts. */
void sk_waiting_begin(void);
void sk_waiting_end(void);

#endif
