/* Sends file requests to workers, a few at a time, and gathers their replies. All on the loop. */
#ifndef SKEIN_STORAGE_REQUESTS_H
#define SKEIN_STORAGE_REQUESTS_H

#include "coordinator/cluster/membership.h"

typedef struct sk_file_client sk_file_client;
typedef struct sk_file_batch sk_file_batch;

typedef struct {
    const char *worker;
    sk_file_request request;
    sk_file_reply reply; /* an error, too, if the worker is not connected or leaves */
} sk_file_call;
typedef SK_LIST(sk_file_call) sk_file_calls;

sk_file_client *sk_file_client_create(sk_loop *loop, sk_membership *membership);
/* After membership has stopped, and the loop has run dry. */
void sk_file_client_destroy(sk_file_client *client);

/* `done` follows, later, once each call has its reply. The calls, and the arena for the replies, last until
 * then. */
sk_file_batch *sk_file_batch_start(sk_file_client *client, sk_arena *arena, sk_file_calls calls,
                                   sk_callback done, void *context);
/* Before `done`: sends no more, and uses the calls and the arena no more. */
void sk_file_batch_cancel(sk_file_batch *batch);

#endif
