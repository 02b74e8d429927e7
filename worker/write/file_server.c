#include "worker/write/file_server.h"

#include "worker/write/file_jobs.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    THREADS = 4,
    SILENCE_MILLISECONDS = 15000,
};

typedef struct open_request {
    LIST_ENTRY(open_request) link;
    sk_file_server *server;
    sk_link *asker; /* NULL once it has gone */
    uint32_t id;
    sk_link *source; /* COPY: NULL, or the link to the worker that has the file */
    bool busy;       /* the pool has the job */
    sk_error lost;   /* why the source has gone */
    sk_file_job job;
} open_request;

struct sk_file_server {
    sk_loop *loop;
    const sk_credentials *credentials;
    const sk_source_site *site;
    sk_pool *pool;
    LIST_HEAD(, open_request) requests;
};

static void free_request(void *context) {
    open_request *request = context;
    if (request->job.partial != NULL && request->job.reply.stamp == NULL)
        unlink(request->job.partial);
    evbuffer_free(request->job.bytes);
    sk_arena_destroy(request->job.arena);
}

static void finish(open_request *request) {
    sk_message reply = {.kind = SK_MESSAGE_FILE_REPLY, .id = request->id, .file_reply = request->job.reply};
    if (request->asker != NULL)
        sk_link_send(request->asker, &reply,
                     request->job.request.action == SK_FILE_READ ? request->job.bytes : NULL);
    if (request->source != NULL)
        sk_link_close(request->source);
    LIST_REMOVE(request, link);
    sk_pool_submit(request->server->pool, free_request, NULL, request);
}

static void fail_at_source(open_request *request, const sk_error *error) {
    request->job.reply = (sk_file_reply){*error, .source_failed = true};
    finish(request);
}

static void ask_for_piece(open_request *request) {
    const sk_file_request *copy = &request->job.request;
    sk_message read = {.kind = SK_MESSAGE_FILE_REQUEST,
                       .file_request = {SK_FILE_READ, copy->name, .offset = copy->offset}};
    sk_link_set_timeout(request->source, SILENCE_MILLISECONDS);
    sk_link_send(request->source, &read, NULL);
}

static void work(void *context) {
    sk_file_job *job = &((open_request *)context)->job;
    (job->request.action == SK_FILE_COPY ? sk_file_job_store : sk_file_job_run)(job);
}

static void after_work(void *context) {
    open_request *request = context;
    const sk_file_job *job = &request->job;
    request->busy = false;
    if (job->request.action != SK_FILE_COPY || job->reply.stamp != NULL ||
        job->reply.error.kind != SK_ERROR_NONE || request->asker == NULL)
        finish(request);
    else if (request->source == NULL)
        fail_at_source(request, &request->lost);
    else
        ask_for_piece(request);
}

static void start_work(open_request *request) {
    request->busy = true;
    sk_pool_submit(request->server->pool, work, after_work, request);
}

static void on_piece(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    open_request *request = context;
    if (message->kind != SK_MESSAGE_FILE_REPLY || request->busy)
        return;
    if (message->file_reply.error.kind != SK_ERROR_NONE) {
        fail_at_source(request, &message->file_reply.error);
        return;
    }
    sk_link_set_timeout(link, 0);
    evbuffer_add_buffer(request->job.bytes, payload);
    start_work(request);
}

static void on_source_closed(void *context, sk_link *link, const sk_error *error) {
    (void)link;
    open_request *request = context;
    request->source = NULL;
    request->lost = *error;
    if (!request->busy)
        fail_at_source(request, error);
}

void sk_file_server_receive(sk_file_server *server, sk_link *link, const sk_message *message) {
    static const sk_link_handlers HANDLERS = {on_piece, on_source_closed};
    sk_arena *arena = sk_arena_create();
    open_request *request = SK_NEW(arena, open_request);
    *request = (open_request){
        .server = server,
        .asker = link,
        .id = message->id,
        .job = {arena, server->site, sk_message_copy(arena, message)->file_request, .bytes = evbuffer_new()}};
    LIST_INSERT_HEAD(&server->requests, request, link);
    const sk_file_request *asked = &request->job.request;
    bool needs_url = asked->action == SK_FILE_EXPORT || asked->action == SK_FILE_CHECK_EMPTY;
    if ((needs_url && asked->url == NULL) || (asked->action == SK_FILE_COPY && asked->address == NULL)) {
        sk_fail(&request->job.reply.error, SK_STATE_PROTOCOL, "a file request is malformed");
        finish(request);
    } else if (asked->action == SK_FILE_COPY) {
        request->source =
            sk_link_connect(server->loop, server->credentials, asked->address, &HANDLERS, request);
        ask_for_piece(request);
    } else {
        start_work(request);
    }
}

void sk_file_server_forget(sk_file_server *server, const sk_link *link) {
    for (open_request *request = LIST_FIRST(&server->requests), *next; request != NULL; request = next) {
        next = LIST_NEXT(request, link);
        if (link != NULL && request->asker != link)
            continue;
        request->asker = NULL;
        if (!request->busy)
            finish(request);
    }
}

sk_file_server *sk_file_server_create(sk_loop *loop, const sk_credentials *credentials, sk_sources *sources) {
    sk_file_server *server = sk_allocate(sizeof *server);
    *server = (sk_file_server){loop, credentials, sk_sources_site(sources), sk_pool_create(loop, THREADS)};
    return server;
}

void sk_file_server_destroy(sk_file_server *server) {
    if (server == NULL)
        return;
    sk_file_server_forget(server, NULL);
    while (sk_pool_wait(server->pool) || !LIST_EMPTY(&server->requests))
        sk_loop_drain(server->loop);
    sk_pool_destroy(server->pool);
    free(server);
}
