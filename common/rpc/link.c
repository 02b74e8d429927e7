/* Framing. A frame is the sizes of its message and of its payload, as big-endian 32-bit numbers, and then
 * both. */
#include "common/rpc/link.h"

#include "common/rpc/dial.h"
#include "common/rpc/stream.h"
#include "skein/fault.h"
#include "skein/units.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

enum {
    INBOX_SIZE =
        16 << 10, /* small frames are read many at a time; more than this goes straight to its place */
    READ_BUDGET = 4 << 20, /* for one turn of the loop, so that one link cannot starve the rest */
    LITTLE_UNSENT = 256 << 10,
    HANDSHAKE_MILLISECONDS = 10000,
    SILENCE_TICKS = 10,
};

typedef enum {
    PART_SIZES,
    PART_MESSAGE,
    PART_PAYLOAD,
    PART_NONE
} frame_part;

typedef struct {
    frame_part part; /* the one being read */
    size_t filled;
    uint32_t sizes[2];
    uint8_t *message;
    uint8_t *payload;
} incoming_frame;

struct sk_link {
    sk_link_handlers handlers;
    void *context;
    sk_link_set *set;
    LIST_ENTRY(sk_link) siblings;

    struct event_base *base;
    sk_dial *dial;
    sk_stream stream;
    struct event *readable;
    struct event *writable;
    struct evbuffer *output;
    bool open; /* the handshake is over */
    bool paused;
    bool blocked; /* waiting for room in the socket */
    bool closed;
    unsigned holds; /* callbacks under way; a closed link is freed when the last returns */
    sk_error doom;  /* a failure found where no handler may be called */

    struct event *tick;
    unsigned timeout;
    unsigned silent_ticks;

    incoming_frame frame;
    size_t inbox_start;
    size_t inbox_end;
    uint8_t inbox[INBOX_SIZE];
};

/* ---- Lifetime ---- */

static void hold(sk_link *link) {
    link->holds++;
}

static void let_go(sk_link *link) {
    if (--link->holds > 0 || !link->closed)
        return;
    if (link->dial)
        sk_dial_cancel(link->dial);
    if (link->readable) {
        event_free(link->readable);
        event_free(link->writable);
    }
    event_free(link->tick);
    sk_stream_close(&link->stream);
    evbuffer_free(link->output);
    free(link->frame.message);
    free(link->frame.payload);
    free(link);
}

/* Ends the link, and reports the error if there is one. */
static void end(sk_link *link, const sk_error *error) {
    if (link->closed)
        return;
    link->closed = true;
    if (link->set) {
        LIST_REMOVE(link, siblings);
        link->set->count--;
    }
    hold(link);
    if (error)
        link->handlers.closed(link->context, link, error);
    let_go(link);
}

void sk_link_fail(sk_link *link, const sk_error *error) {
    end(link, error);
}

void sk_link_close(sk_link *link) {
    sk_error ignored;
    if (link->open && !link->closed)
        sk_stream_write(&link->stream, link->output, &ignored);
    end(link, NULL);
}

/* ---- Silence ---- */

static unsigned silence_limit(const sk_link *link) {
    return link->timeout > 0 || link->open ? link->timeout : HANDSHAKE_MILLISECONDS;
}

/*
 * Silence is counted in ticks and not on the clock. A stall of this process, or of the whole machine, is one
 * tick however long it lasts, so it is never blamed on the peer.
 */
static void on_tick(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_link *link = context;
    if (link->doom.kind == SK_ERROR_NONE && ++link->silent_ticks > SILENCE_TICKS)
        sk_fail_as(&link->doom, SK_ERROR_LOST, SK_STATE_CONNECTION, "%s has not answered for %.1f seconds",
                   link->stream.peer, silence_limit(link) / 1000.0);
    if (link->doom.kind != SK_ERROR_NONE)
        end(link, &link->doom);
}

static void watch_silence(sk_link *link) {
    if (link->doom.kind != SK_ERROR_NONE)
        return;
    uint64_t interval = silence_limit(link) * UINT64_C(1000) / SILENCE_TICKS;
    link->silent_ticks = 0;
    if (interval == 0 || (link->open && link->paused))
        event_del(link->tick);
    else
        event_add(link->tick,
                  &(struct timeval){(time_t)(interval / 1000000), (suseconds_t)(interval % 1000000)});
}

void sk_link_set_timeout(sk_link *link, unsigned milliseconds) {
    if (link->timeout == milliseconds)
        return;
    link->timeout = milliseconds;
    watch_silence(link);
}

/* ---- Reading ---- */

static bool check_sizes(size_t message, size_t payload, sk_error *error) {
    if (message <= SK_MESSAGE_LIMIT && payload <= SK_PAYLOAD_LIMIT)
        return true;
    bool long_message = message > SK_MESSAGE_LIMIT;
    return sk_fail(error, SK_STATE_LIMIT, "a cluster %s of %s is over the limit of %s",
                   long_message ? "message" : "payload",
                   sk_format_size(long_message ? message : payload).text,
                   sk_format_size(long_message ? SK_MESSAGE_LIMIT : SK_PAYLOAD_LIMIT).text);
}

static bool make_room(incoming_frame *frame, sk_error *error) {
    size_t message = frame->sizes[0] = ntohl(frame->sizes[0]);
    size_t payload = frame->sizes[1] = ntohl(frame->sizes[1]);
    if (!check_sizes(message, payload, error))
        return false;
    /* The peer chose these sizes, so a lack of memory ends the link and not the process. */
    frame->message = malloc(message + 1);
    frame->payload = payload > 0 ? malloc(payload) : NULL;
    return (frame->message && (frame->payload || payload == 0)) ||
           sk_fail(error, SK_STATE_RESOURCES, "out of memory for a message of %zu bytes", message + payload);
}

static void free_payload(const void *bytes, size_t size, void *allocation) {
    (void)bytes, (void)size;
    free(allocation);
}

static bool deliver(sk_link *link, sk_error *error) {
    if (sk_fault("link.receive"))
        return sk_fail_as(error, SK_ERROR_LOST, SK_STATE_CONNECTION,
                          "a fault hook cut the connection with %s", link->stream.peer);
    incoming_frame frame = link->frame;
    link->frame = (incoming_frame){0};
    sk_arena *arena = sk_arena_create();
    struct evbuffer *payload = evbuffer_new();
    if (frame.payload)
        evbuffer_add_reference(payload, frame.payload, frame.sizes[1], free_payload, frame.payload);
    const sk_message *message = sk_message_decode(arena, (sk_bytes){frame.message, frame.sizes[0]}, error);
    if (message)
        link->handlers.message(link->context, link, message, payload);
    evbuffer_free(payload);
    sk_arena_destroy(arena);
    free(frame.message);
    return message != NULL;
}

/* Where the next bytes of the frame go, and how many its current part lacks. */
static uint8_t *next_gap(incoming_frame *frame, size_t *lacking) {
    uint8_t *const starts[] = {(uint8_t *)frame->sizes, frame->message, frame->payload};
    *lacking =
        (frame->part == PART_SIZES ? sizeof frame->sizes : frame->sizes[frame->part - 1]) - frame->filled;
    return *lacking > 0 ? starts[frame->part] + frame->filled : NULL;
}

static bool finish_part(sk_link *link, sk_error *error) {
    link->frame.filled = 0;
    link->frame.part++;
    if (link->frame.part == PART_MESSAGE)
        return make_room(&link->frame, error);
    return link->frame.part != PART_NONE || deliver(link, error);
}

/* Reads once, into the gap if that is large, and takes what it read off the budget. */
static sk_stream_status receive(sk_link *link, uint8_t *gap, size_t lacking, size_t *budget,
                                sk_error *error) {
    bool direct = lacking >= INBOX_SIZE;
    size_t room = direct ? lacking : INBOX_SIZE;
    size_t size = room;
    sk_stream_status status = sk_stream_read(&link->stream, direct ? gap : link->inbox, &size, error);
    if (status != SK_STREAM_DONE)
        return status;
    if (direct) {
        link->frame.filled += size;
    } else {
        link->inbox_start = 0;
        link->inbox_end = size;
    }
    /* A short read of a plain socket has emptied it, and asking again would only cost a system call. */
    *budget = size < room && !link->stream.tls ? 0 : *budget - SK_MIN(*budget, size);
    return status;
}

static bool read_frames(sk_link *link, sk_error *error) {
    size_t budget = READ_BUDGET;
    link->silent_ticks = 0;
    while (!link->closed && !link->paused) {
        size_t lacking;
        uint8_t *gap = next_gap(&link->frame, &lacking);
        if (!gap) {
            if (!finish_part(link, error))
                return false;
        } else if (link->inbox_start < link->inbox_end) {
            size_t size = SK_MIN(lacking, link->inbox_end - link->inbox_start);
            memcpy(gap, link->inbox + link->inbox_start, size);
            link->inbox_start += size;
            link->frame.filled += size;
        } else if (budget == 0 && !sk_stream_buffered(&link->stream)) {
            break;
        } else {
            sk_stream_status status = receive(link, gap, lacking, &budget, error);
            if (status != SK_STREAM_DONE)
                return status != SK_STREAM_FAILED;
        }
    }
    return true;
}

static void apply_pause(sk_link *link) {
    watch_silence(link);
    if (link->paused) {
        event_del(link->readable);
        return;
    }
    event_add(link->readable, NULL);
    event_active(link->readable, EV_READ, 0); /* whole frames may be waiting in the inbox */
}

void sk_link_pause(sk_link *link, bool paused) {
    if (link->paused == paused)
        return;
    link->paused = paused;
    if (link->open)
        apply_pause(link);
}

/* ---- Writing ---- */

static void write_frames(sk_link *link) {
    sk_error error;
    sk_stream_status status = sk_stream_write(&link->stream, link->output, &error);
    if (status == SK_STREAM_FAILED) {
        /* The peer may have said why it hung up. Reading finds that, and then the failure. */
        evbuffer_drain(link->output, evbuffer_get_length(link->output));
        shutdown(link->stream.descriptor, SHUT_RDWR);
        return;
    }
    link->blocked = status != SK_STREAM_DONE;
    if (link->handlers.writable && evbuffer_get_length(link->output) <= LITTLE_UNSENT) {
        /* What the handler sends waits for the next turn, or a fast peer would keep the loop here for ever.
         */
        link->blocked = true;
        link->handlers.writable(link->context, link);
        link->blocked = evbuffer_get_length(link->output) > 0;
    }
    if (link->blocked)
        event_add(link->writable, NULL);
}

sk_buffer sk_link_prepare(const sk_message *message) {
    sk_buffer head = {0};
    sk_buffer_add(&head, (uint32_t[2]){0}, sizeof(uint32_t[2]));
    sk_message_encode(message, &head);
    return head;
}

void sk_link_send(sk_link *link, const sk_message *message, struct evbuffer *payload) {
    sk_link_send_prepared(link, sk_link_prepare(message), payload);
}

void sk_link_send_prepared(sk_link *link, sk_buffer head, struct evbuffer *payload) {
    size_t message_size = head.size - sizeof(uint32_t[2]);
    size_t payload_size = payload ? evbuffer_get_length(payload) : 0;
    if (link->doom.kind != SK_ERROR_NONE || !check_sizes(message_size, payload_size, &link->doom)) {
        sk_buffer_free(&head);
        if (payload)
            evbuffer_drain(payload, payload_size);
        event_active(link->tick, EV_TIMEOUT, 0);
        return;
    }
    memcpy(head.data, (uint32_t[]){htonl(message_size), htonl(payload_size)}, sizeof(uint32_t[2]));
    /* By reference, since appending would make the evbuffer allocate as much again as the payload before. */
    evbuffer_add_reference(link->output, head.data, head.size, free_payload, head.data);
    if (payload)
        evbuffer_add_buffer(link->output, payload);
    /* The write runs after the callbacks that are already due, so that all they send shares one system call.
     */
    if (link->open && !link->blocked)
        event_active(link->writable, EV_WRITE, 0);
}

size_t sk_link_unsent(const sk_link *link) {
    return evbuffer_get_length(link->output);
}

/* ---- Starting ---- */

static bool shake_hands(sk_link *link, sk_error *error) {
    sk_stream_status status = sk_stream_handshake(&link->stream, error);
    if (status == SK_STREAM_WANTS_WRITE)
        event_add(link->writable, NULL);
    if (status == SK_STREAM_DONE) {
        link->open = true;
        apply_pause(link);
        event_active(link->writable, EV_WRITE, 0);
    }
    return status != SK_STREAM_FAILED;
}

static void on_ready(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    sk_link *link = context;
    sk_error error;
    hold(link);
    if (link->open && (what & EV_WRITE))
        write_frames(link);
    else if (!(link->open ? read_frames(link, &error) : shake_hands(link, &error)))
        end(link, &error);
    let_go(link);
}

static void attach(sk_link *link, int descriptor) {
    sk_stream_attach(&link->stream, descriptor);
    link->readable = event_new(link->base, descriptor, EV_READ | EV_PERSIST, on_ready, link);
    link->writable = event_new(link->base, descriptor, EV_WRITE, on_ready, link);
    event_add(link->readable, NULL);
    event_active(link->writable, EV_WRITE, 0);
}

static sk_link *create(sk_loop *loop, const sk_credentials *credentials, const sk_link_handlers *handlers,
                       void *context) {
    sk_link *link = sk_allocate(sizeof *link);
    link->handlers = *handlers;
    link->context = context;
    link->base = sk_loop_base(loop);
    link->stream = (sk_stream){.descriptor = -1, .credentials = credentials};
    link->output = evbuffer_new();
    link->tick = event_new(link->base, -1, EV_PERSIST, on_tick, link);
    watch_silence(link);
    return link;
}

static void on_dialled(void *context, int descriptor, const sk_error *error) {
    sk_link *link = context;
    link->dial = NULL;
    if (error)
        end(link, error);
    else
        attach(link, descriptor);
}

sk_link *sk_link_connect(sk_loop *loop, const sk_credentials *credentials, const char *address,
                         const sk_link_handlers *handlers, void *context) {
    sk_link *link = create(loop, credentials, handlers, context);
    snprintf(link->stream.peer, sizeof link->stream.peer, "%s", address);
    link->dial = sk_dial_start(loop, address, on_dialled, link);
    return link;
}

void sk_link_accept(sk_loop *loop, const sk_credentials *credentials, int descriptor, const sk_endpoint *peer,
                    const sk_link_handlers *handlers, void *context, sk_link_set *set) {
    sk_link *link = create(loop, credentials, handlers, context);
    link->stream.accepted = true;
    sk_endpoint_format(peer, link->stream.peer);
    link->set = set;
    LIST_INSERT_HEAD(&set->links, link, siblings);
    set->count++;
    attach(link, descriptor);
}

void sk_link_set_handlers(sk_link *link, const sk_link_handlers *handlers) {
    link->handlers = *handlers;
}

void sk_link_set_context(sk_link *link, void *context) {
    link->context = context;
}

const char *sk_link_peer(const sk_link *link) {
    return link->stream.peer;
}
