#include "worker/reads.h"

#include "worker/source/lake/folder.h"
#include "worker/source/site/site.h"

#include <event2/buffer.h>

typedef struct {
    sk_arena *arena;
    sk_worker *worker;
    const sk_message *request;
    sk_message answer;
    sk_buffer content;
} pending_read;

static void read_content(void *context) {
    pending_read *read = context;
    const char *data = sk_sources_site(read->worker->executor.sources)->folders.data;
    bool ok = sk_lake_serve(data, read->request, &read->content, &read->answer.failure.error);
    read->answer.kind = ok ? SK_MESSAGE_CONTENT : SK_MESSAGE_READ_FAILED;
}

static void send_answer(void *context) {
    pending_read *read = context;
    struct evbuffer *payload = evbuffer_new();
    if (read->content.size > 0)
        evbuffer_add(payload, read->content.data, read->content.size);
    sk_worker_tell(read->worker, &read->answer, payload);
    evbuffer_free(payload);
    sk_buffer_free(&read->content);
    sk_arena_destroy(read->arena);
}

void sk_reads_receive(sk_worker *worker, const sk_message *message) {
    sk_arena *arena = sk_arena_create();
    pending_read *read = SK_NEW(arena, pending_read);
    *read = (pending_read){arena, worker, sk_message_copy(arena, message), {.query = message->query}};
    sk_pool_submit(worker->transport.disk, read_content, send_answer, read);
}
