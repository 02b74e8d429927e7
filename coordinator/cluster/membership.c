#include "coordinator/cluster/membership.h"

#include "skein/log.h"
#include "skein/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    SILENCE_MILLISECONDS = 5000, /* ten heartbeats */
    PROOF_OF_LIFE = 2,           /* heartbeats; one might have been under way before the worker died */
    ANSWER_MICROSECONDS = 1000000,
    NAME_LIMIT = 128,
};

/* A link on which a worker has registered. It is the link's context, and is freed with it. */
typedef struct connection {
    sk_membership *membership;
    sk_link *link;
    sk_arena *arena;
    const char *name;
    const sk_message *request;
    sk_usage usage;
    uint64_t answered; /* when the worker was last sent a heartbeat, in microseconds */
    uint64_t grants;   /* the version of the vended credentials that it has */
    uint64_t number;   /* 0 until it is admitted */
    /*
     * Another process that wants this name. It may be this worker started again after its machine died, or a
     * mistake, so it waits until this connection either falls silent or shows that it is alive.
     */
    struct connection *rival;
    unsigned heartbeats_since_rival;
} connection;

typedef struct {
    const sk_membership_listener *handlers;
    void *context;
} subscriber;

struct sk_membership {
    sk_arena *arena;
    SK_LIST(subscriber) subscribers;
    uint64_t last_connection;
    sk_credentials *credentials;
    sk_listener *listener;
    connection **admitted; /* in name order */
    size_t count;
};

/* ---- The list of admitted workers ---- */

/* The index of the first one whose name is not less. */
static size_t position(const sk_membership *membership, const char *name) {
    size_t low = 0, high = membership->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(membership->admitted[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static connection *find(const sk_membership *membership, const char *name) {
    size_t at = position(membership, name);
    bool found = at < membership->count && strcmp(membership->admitted[at]->name, name) == 0;
    return found ? membership->admitted[at] : NULL;
}

static void admit(connection *worker) {
    sk_membership *membership = worker->membership;
    size_t at = position(membership, worker->name);
    membership->admitted =
        sk_reallocate(membership->admitted, (membership->count + 1) * sizeof(connection *));
    memmove(membership->admitted + at + 1, membership->admitted + at,
            (membership->count++ - at) * sizeof(connection *));
    membership->admitted[at] = worker;
    worker->number = ++membership->last_connection;

    const char *address = worker->request->registration.address;
    sk_log(SK_LOG_INFO, 0, "worker %s has joined, at %s", worker->name, address);
    sk_link_send(worker->link, &(sk_message){.kind = SK_MESSAGE_WELCOME}, NULL);
    SK_EACH (entry, membership->subscribers)
        if (entry->handlers->joined)
            entry->handlers->joined(entry->context, worker->name, address, worker->number);
}

static void remove_admitted(connection *worker, const sk_error *cause) {
    sk_membership *membership = worker->membership;
    size_t at = position(membership, worker->name);
    memmove(membership->admitted + at, membership->admitted + at + 1,
            (--membership->count - at) * sizeof(connection *));
    if (membership->listener)
        sk_log(SK_LOG_WARNING, 0, "worker %s is down: %s", worker->name, cause->message);
    SK_EACH (entry, membership->subscribers)
        entry->handlers->left(entry->context, worker->name, worker->link, cause);
}

/* Ends a connection, admitted or waiting, and lets in the one that waited for its name. */
static void drop(connection *worker, const sk_error *cause) {
    if (worker->number)
        remove_admitted(worker, cause);
    else
        find(worker->membership, worker->name)->rival = NULL;
    if (worker->rival)
        admit(worker->rival);
    sk_link_close(worker->link);
    sk_arena_destroy(worker->arena);
}

static void send_refusal(sk_link *link, const sk_error *error) {
    sk_log(SK_LOG_WARNING, 0, "refused a worker at %s: %s", sk_link_peer(link), error->message);
    sk_link_send(link, &(sk_message){.kind = SK_MESSAGE_REFUSED, .failure.error = *error}, NULL);
}

static void refuse_rival(const connection *holder) {
    sk_error error;
    sk_fail(&error, SK_STATE_BAD_VALUE, "a worker named %s is already connected, at %s", holder->name,
            holder->request->registration.address);
    sk_hint(&error, "Give each worker its own --name.");
    send_refusal(holder->rival->link, &error);
    drop(holder->rival, &error);
}

/* ---- Messages from a registered worker ---- */

/* Before each task, and at each heartbeat for the sake of tasks that outlast their credentials. */
static void share_grants(connection *worker) {
    sk_arena *arena = sk_arena_create();
    sk_grants grants = sk_object_grants_since(arena, &worker->grants);
    if (grants.count > 0)
        sk_link_send(worker->link, &(sk_message){.kind = SK_MESSAGE_GRANTS, .grants = grants}, NULL);
    sk_arena_destroy(arena);
}

static void take_heartbeat(connection *worker, const sk_message *message) {
    worker->usage = message->usage;
    if (worker->number != 0)
        share_grants(worker);
    if (worker->rival && ++worker->heartbeats_since_rival >= PROOF_OF_LIFE)
        refuse_rival(worker);
}

static bool take_message(connection *worker, const sk_message *message, struct evbuffer *payload,
                         sk_error *error) {
    /* The worker's own heartbeats may be queued behind a long report, and it must not take that for our
     * silence. */
    uint64_t now = sk_monotonic_microseconds();
    if (message->kind == SK_MESSAGE_HEARTBEAT || now - worker->answered > ANSWER_MICROSECONDS) {
        worker->answered = now;
        sk_link_send(worker->link, &(sk_message){.kind = SK_MESSAGE_HEARTBEAT}, NULL);
    }
    if (message->kind == SK_MESSAGE_HEARTBEAT)
        take_heartbeat(worker, message);
    if (message->kind == SK_MESSAGE_HEARTBEAT || !worker->number)
        return true;
    SK_EACH (entry, worker->membership->subscribers)
        if (entry->handlers->message(entry->context, worker->name, worker->link, message, payload))
            return true;
    return sk_fail(error, SK_STATE_PROTOCOL, "a worker may not send a message of kind %d", message->kind);
}

static void on_worker_message(void *context, sk_link *link, const sk_message *message,
                              struct evbuffer *payload) {
    sk_error error;
    if (take_message(context, message, payload, &error))
        return;
    send_refusal(link, &error);
    drop(context, &error);
}

static void on_worker_closed(void *context, sk_link *link, const sk_error *error) {
    (void)link;
    drop(context, error);
}

/* ---- Registration ---- */

static bool is_name(const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] >= ' ')
        length++;
    return name[length] == '\0' && length > 0 && length <= NAME_LIMIT;
}

static bool check_registration(const sk_message *request, sk_error *error) {
    if (request->kind != SK_MESSAGE_REGISTER)
        return sk_fail(error, SK_STATE_PROTOCOL, "a worker must register before it sends anything else");
    if (!is_name(request->registration.name))
        return sk_fail(error, SK_STATE_BAD_VALUE,
                       "a worker's name must be 1 to %d bytes long, with no control characters", NAME_LIMIT);
    /* Hashes decide where rows go, and plans name functions: both may change with DuckDB's version. */
    if (strcmp(request->registration.engine_version, duckdb_library_version()) != 0)
        return sk_fail(
            error, SK_STATE_PROTOCOL, "version mismatch: worker %s has DuckDB %s, and the coordinator %s",
            request->registration.name, request->registration.engine_version, duckdb_library_version());
    return true;
}

static connection *create_connection(sk_membership *membership, sk_link *link, const sk_message *request) {
    static const sk_link_handlers handlers = {on_worker_message, on_worker_closed, NULL};
    sk_arena *arena = sk_arena_create();
    connection *worker = SK_NEW(arena, connection);
    request = sk_message_copy(arena, request);
    *worker = (connection){membership, link,
                           arena,      request->registration.name,
                           request,    .answered = sk_monotonic_microseconds()};
    sk_link_set_handlers(link, &handlers);
    sk_link_set_context(link, worker);
    sk_link_set_timeout(link, SILENCE_MILLISECONDS);
    return worker;
}

static void on_stranger_message(void *context, sk_link *link, const sk_message *request,
                                struct evbuffer *payload) {
    (void)payload;
    sk_error error;
    if (!check_registration(request, &error)) {
        send_refusal(link, &error);
        sk_link_close(link);
        return;
    }
    connection *worker = create_connection(context, link, request);
    connection *holder = find(context, worker->name);
    if (!holder) {
        admit(worker);
        return;
    }
    if (holder->rival)
        refuse_rival(holder);
    holder->rival = worker;
    holder->heartbeats_since_rival = 0;
    if (holder->request->registration.instance == request->registration.instance) {
        sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "it has opened a new connection");
        drop(holder, &error);
    }
}

static void on_stranger_closed(void *context, sk_link *link, const sk_error *error) {
    (void)context, (void)link;
    if (error->kind == SK_ERROR_FINAL)
        sk_log(SK_LOG_WARNING, 0, "refused a connection to the cluster port: %s", error->message);
}

/* ---- The interface ---- */

sk_membership *sk_membership_create(sk_loop *loop, const sk_coordinator_options *options, sk_error *error) {
    static const sk_link_handlers handlers = {on_stranger_message, on_stranger_closed, NULL};
    sk_membership *membership = sk_allocate(sizeof *membership);
    membership->arena = sk_arena_create();
    membership->credentials = sk_credentials_load(&options->security, error);
    if (membership->credentials)
        membership->listener =
            sk_listener_create(loop, membership->credentials, options->cluster, &handlers, membership, error);
    if (membership->listener)
        return membership;
    sk_membership_destroy(membership);
    return NULL;
}

const char *sk_membership_address(const sk_membership *membership) {
    return sk_listener_address(membership->listener);
}

void sk_membership_stop(sk_membership *membership) {
    sk_listener *listener = membership->listener;
    membership->listener = NULL;
    sk_listener_destroy(listener);
}

void sk_membership_destroy(sk_membership *membership) {
    sk_membership_stop(membership);
    sk_credentials_destroy(membership->credentials);
    sk_arena_destroy(membership->arena);
    free(membership->admitted);
    free(membership);
}

void sk_membership_listen(sk_membership *membership, const sk_membership_listener *listener, void *context) {
    SK_PUSH(membership->arena, membership->subscribers, (subscriber){listener, context});
}

void sk_membership_measure(const sk_membership *membership, sk_worker_status *status) {
    const connection *worker = find(membership, status->name);
    if (!worker)
        return;
    status->threads = worker->request->registration.threads;
    status->memory = worker->request->registration.memory;
    status->usage = worker->usage;
}

sk_link *sk_membership_link(const sk_membership *membership, const char *worker) {
    connection *found = find(membership, worker);
    if (found)
        share_grants(found);
    return found ? found->link : NULL;
}

uint64_t sk_membership_connection(const sk_membership *membership, const char *worker) {
    const connection *found = find(membership, worker);
    return found ? found->number : 0;
}

void sk_membership_refuse(sk_membership *membership, const char *worker, const sk_error *error) {
    connection *found = find(membership, worker);
    send_refusal(found->link, error);
    drop(found, error);
}
