#include "coordinator/lake/remote.h"

#include "skein/report.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/util.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    PATIENCE_SECONDS = 60
};

/* It lives on the stack of a thread that waits until `finished`. Until then it is the loop's. */
typedef struct request {
    LIST_ENTRY(request) siblings;
    sk_remote_reads *reads;
    const char *worker;
    sk_message message;
    sk_buffer *content;
    struct event *deadline;
    sk_error error;
    bool finished;
} request;

struct sk_remote_reads {
    sk_loop *loop;
    sk_membership *membership;
    uint64_t last_number; /* starts at random, so that no answer to an earlier coordinator is taken */
    LIST_HEAD(, request) waiting;
    pthread_mutex_t lock; /* guards `finished` and `stopped` */
    bool stopped;
    pthread_cond_t changed;
};

typedef struct {
    sk_remote_reads *reads;
    sk_texts workers;
} holders;

/* ---- On the loop ---- */

static void finish(request *asked) {
    sk_remote_reads *reads = asked->reads;
    LIST_REMOVE(asked, siblings);
    event_free(asked->deadline);
    pthread_mutex_lock(&reads->lock);
    asked->finished = true;
    pthread_cond_broadcast(&reads->changed);
    pthread_mutex_unlock(&reads->lock);
}

static void give_up(request *asked, const char *why) {
    sk_fail_as(&asked->error, SK_ERROR_LOST, SK_STATE_RESOURCES, "its metadata is on worker %s, which %s",
               asked->worker, why);
    finish(asked);
}

static void on_deadline(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    give_up(context, "does not answer");
}

static void send_request(void *context) {
    request *asked = context;
    sk_remote_reads *reads = asked->reads;
    LIST_INSERT_HEAD(&reads->waiting, asked, siblings);
    asked->deadline = evtimer_new(sk_loop_base(reads->loop), on_deadline, asked);
    sk_link *link = sk_membership_link(reads->membership, asked->worker);
    if (!link) {
        give_up(asked, "is down");
        return;
    }
    asked->message.query = ++reads->last_number;
    evtimer_add(asked->deadline, &(struct timeval){PATIENCE_SECONDS});
    sk_link_send(link, &asked->message, NULL);
}

static void on_left(void *context, const char *worker, const sk_link *link, const sk_error *cause) {
    (void)link, (void)cause;
    for (request *asked = LIST_FIRST(&((sk_remote_reads *)context)->waiting), *next; asked; asked = next) {
        next = LIST_NEXT(asked, siblings);
        if (strcmp(asked->worker, worker) == 0)
            give_up(asked, "is down");
    }
}

static bool on_message(void *context, const char *worker, sk_link *link, const sk_message *message,
                       struct evbuffer *payload) {
    (void)link;
    if (message->kind != SK_MESSAGE_CONTENT && message->kind != SK_MESSAGE_READ_FAILED)
        return false;
    request *asked;
    LIST_FOREACH (asked, &((sk_remote_reads *)context)->waiting, siblings)
        if (asked->message.query == message->query && strcmp(asked->worker, worker) == 0)
            break;
    if (!asked)
        return true;
    size_t size = evbuffer_get_length(payload);
    if (message->kind == SK_MESSAGE_READ_FAILED)
        sk_fail(&asked->error, message->failure.error.sqlstate, "on worker %s, %s", worker,
                message->failure.error.message);
    else if (evbuffer_remove(payload, sk_buffer_reserve(asked->content, size), size) >= 0)
        asked->content->size += size;
    finish(asked);
    return true;
}

sk_remote_reads *sk_remote_reads_create(sk_loop *loop, sk_membership *membership) {
    static const sk_membership_listener listener = {.left = on_left, .message = on_message};
    sk_remote_reads *reads = sk_allocate(sizeof *reads);
    *reads = (sk_remote_reads){loop, membership};
    evutil_secure_rng_get_bytes(&reads->last_number, sizeof reads->last_number);
    pthread_mutex_init(&reads->lock, NULL);
    pthread_cond_init(&reads->changed, NULL);
    sk_membership_listen(membership, &listener, reads);
    return reads;
}

void sk_remote_reads_stop(sk_remote_reads *reads) {
    pthread_mutex_lock(&reads->lock);
    reads->stopped = true;
    pthread_mutex_unlock(&reads->lock);
    sk_loop_drain(reads->loop);
}

void sk_remote_reads_destroy(sk_remote_reads *reads) {
    pthread_cond_destroy(&reads->changed);
    pthread_mutex_destroy(&reads->lock);
    free(reads);
}

/* ---- On other threads ---- */

static bool ask(const holders *from, sk_message message, sk_buffer *content, sk_error *error) {
    sk_remote_reads *reads = from->reads;
    SK_EACH (worker, from->workers) {
        request asked = {.reads = reads, *worker, message, content};
        pthread_mutex_lock(&reads->lock);
        if (reads->stopped)
            asked.finished = !sk_fail(&asked.error, SK_STATE_CANCELLED, "the coordinator is shutting down");
        else
            sk_loop_post(reads->loop, send_request, &asked);
        while (!asked.finished)
            pthread_cond_wait(&reads->changed, &reads->lock);
        pthread_mutex_unlock(&reads->lock);
        if (asked.error.kind == SK_ERROR_NONE)
            return true;
        *error = asked.error;
        if (asked.error.kind != SK_ERROR_LOST)
            break;
    }
    return false;
}

static bool read_file(const sk_lake_storage *storage, const char *location, sk_buffer *content,
                      sk_error *error) {
    for (size_t start = content->size, offset = 0; offset < SK_LAKE_FILE_LIMIT; offset += SK_READ_PIECE) {
        if (!ask(storage->context, (sk_message){SK_MESSAGE_READ, .read = {location, .offset = offset}},
                 content, error))
            return false;
        if (content->size - start < offset + SK_READ_PIECE)
            return true;
    }
    return sk_fail(error, SK_STATE_LIMIT, "%s is larger than %d MB", location, SK_LAKE_FILE_LIMIT >> 20);
}

static bool list_folder(const sk_lake_storage *storage, sk_arena *arena, const char *folder,
                        const char *after, sk_object_listing *listing, sk_error *error) {
    sk_buffer content = {0};
    bool ok = ask(storage->context, (sk_message){SK_MESSAGE_READ, .read = {folder, after, .list = true}},
                  &content, error);
    json_t *files = json_loads(sk_buffer_text(&content), 0, NULL), *file;
    size_t index;
    json_array_foreach (files, index, file)
        SK_PUSH(arena, listing->objects,
                (sk_object){sk_arena_format(arena, "%s/%s", folder, sk_member_text(file, "name") ?: ""),
                            sk_member_count(file, "size"), sk_arena_text(arena, sk_member_text(file, "etag")),
                            (int64_t)sk_member_count(file, "modified")});
    ok = ok && (json_is_array(files) || sk_fail(error, SK_STATE_PROTOCOL, "a worker's listing is malformed"));
    json_decref(files);
    sk_buffer_free(&content);
    return ok;
}

sk_lake_storage sk_remote_storage(sk_remote_reads *reads, sk_arena *arena, sk_texts workers) {
    holders from = {reads, workers};
    return (sk_lake_storage){workers.items[0], list_folder, read_file,
                             sk_arena_copy(arena, &from, sizeof from)};
}
