/* Carries what membership hears on the loop to the sources on the catalog's thread, and their notes back. */
#include "coordinator/catalog/internal.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sk_catalog *catalog;
    char *worker;
    uint64_t connection;
    char *text; /* an address, or a note */
    size_t size;
    sk_error *error;
} worker_event;

static worker_event *create_event(sk_catalog *catalog, const char *worker, uint64_t connection, char *text,
                                  size_t size) {
    worker_event *event = sk_allocate(sizeof *event);
    *event = (worker_event){catalog, sk_copy_text(worker), connection, text, size};
    return event;
}

static void free_event(worker_event *event) {
    free(event->worker);
    free(event->text);
    free(event->error);
    free(event);
}

static void tell_joined(void *context) {
    worker_event *event = context;
    SK_EACH (entry, event->catalog->sources)
        if (entry->handlers->joined)
            entry->handlers->joined(entry->source, event->worker, event->text, event->connection);
    free_event(event);
}

static void on_joined(void *catalog, const char *worker, const char *address, uint64_t connection) {
    sk_catalog_submit(catalog, tell_joined,
                      create_event(catalog, worker, connection, sk_copy_text(address), 0));
}

static void tell_left(void *context) {
    worker_event *event = context;
    SK_EACH (entry, event->catalog->sources)
        if (entry->handlers->left)
            entry->handlers->left(entry->source, event->worker);
    free_event(event);
}

static void on_left(void *catalog, const char *worker, const sk_link *link, const sk_error *cause) {
    (void)link, (void)cause;
    sk_catalog_republish(catalog);
    sk_catalog_submit(catalog, tell_left, create_event(catalog, worker, 0, NULL, 0));
}

static void refuse(void *context) {
    worker_event *event = context;
    if (sk_membership_connection(event->catalog->membership, event->worker) == event->connection)
        sk_membership_refuse(event->catalog->membership, event->worker, event->error);
    free_event(event);
}

static void tell_note(void *context) {
    worker_event *event = context;
    sk_bytes note = {(const uint8_t *)event->text, event->size};
    sk_error error;
    SK_EACH (entry, event->catalog->sources) {
        if (entry->handlers->receive &&
            !entry->handlers->receive(entry->source, event->worker, note, &error)) {
            event->error = memcpy(sk_allocate(sizeof error), &error, sizeof error);
            sk_loop_post(event->catalog->loop, refuse, event);
            return;
        }
    }
    free_event(event);
}

static bool on_message(void *context, const char *worker, sk_link *link, const sk_message *message,
                       struct evbuffer *payload) {
    (void)link;
    sk_catalog *catalog = context;
    if (message->kind != SK_MESSAGE_NOTE)
        return false;
    size_t size = evbuffer_get_length(payload);
    char *text = sk_reallocate(NULL, size);
    evbuffer_remove(payload, text, size);
    uint64_t connection = sk_membership_connection(catalog->membership, worker);
    sk_catalog_submit(catalog, tell_note, create_event(catalog, worker, connection, text, size));
    return true;
}

void sk_catalog_listen(sk_catalog *catalog) {
    static const sk_membership_listener listener = {on_joined, on_left, on_message};
    sk_membership_listen(catalog->membership, &listener, catalog);
}

static void send_note(void *context) {
    worker_event *event = context;
    sk_membership *membership = event->catalog->membership;
    if (event->text && sk_membership_connection(membership, event->worker) == event->connection) {
        struct evbuffer *payload = evbuffer_new();
        evbuffer_add(payload, event->text, strlen(event->text));
        sk_link_send(sk_membership_link(membership, event->worker), &(sk_message){.kind = SK_MESSAGE_NOTE},
                     payload);
        evbuffer_free(payload);
    }
    free_event(event);
}

void sk_catalog_tell(sk_catalog *catalog, const char *worker, uint64_t connection, json_t *note) {
    json_object_set_new(note, "version", json_integer(SK_NOTE_VERSION));
    sk_loop_post(catalog->loop, send_note,
                 create_event(catalog, worker, connection, json_dumps(note, JSON_COMPACT), 0));
    json_decref(note);
}
