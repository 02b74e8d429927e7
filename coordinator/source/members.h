/* DRAIN, RESUME, FORGET and ACCEPT WORKER. */
#ifndef SKEIN_SOURCE_MEMBERS_H
#define SKEIN_SOURCE_MEMBERS_H

#include "coordinator/source/workers.h"

typedef enum {
    SK_MEMBER_DRAIN, /* it finishes its tasks and gets no more */
    SK_MEMBER_RESUME,
    SK_MEMBER_FORGET, /* only if it is down */
    SK_MEMBER_ACCEPT, /* the files that it has lost are meant to be gone */
} sk_member_action;

/* On the loop. */
void sk_member_change(sk_worker_source *source, const char *worker, sk_member_action action,
                      sk_change_done done, void *context);

#endif
