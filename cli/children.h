/* Child processes of this same program that never outlive it, and the signals that concern them. */
#ifndef SKEIN_CLI_CHILDREN_H
#define SKEIN_CLI_CHILDREN_H

#include "skein/error.h"

typedef struct sk_children sk_children;

/* From here on, SIGINT, SIGTERM and SIGHUP arrive through sk_children_wait. */
sk_children *sk_children_create(sk_error *error);
/* Stops the children, the first one last, and waits. One that takes long, or a second interrupt, gets
 * SIGKILL. */
void sk_children_destroy(sk_children *children);

/* `name` is for messages, and must outlive the children. The child inherits `descriptor` unless it is -1. */
bool sk_children_start(sk_children *children, const char *name, sk_texts arguments, int descriptor,
                       sk_error *error) SK_CHECKED;

/* From here on, any child but the first that ends is started again while sk_children_wait waits. */
void sk_children_revive(sk_children *children);

typedef enum {
    SK_WAKE_READABLE,
    SK_WAKE_TIMEOUT,
    SK_WAKE_INTERRUPTED, /* this process was asked to stop */
    SK_WAKE_CHILD_ENDED,
} sk_wake;

/* `descriptor` and `milliseconds` may be -1 for none. The last two outcomes fill in the error. */
sk_wake sk_children_wait(sk_children *children, int descriptor, int milliseconds, sk_error *error);

#endif
