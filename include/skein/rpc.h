/* Versioned msgpack messages between the coordinator and workers, and between workers. All on one loop. */
#ifndef SKEIN_RPC_H
#define SKEIN_RPC_H

#include "skein/loop.h"
#include "skein/object.h"
#include "skein/rows.h"
#include "skein/services.h"
#include "skein/task.h"

struct evbuffer;

typedef enum {
    /* Worker to coordinator */
    SK_MESSAGE_REGISTER,
    SK_MESSAGE_HEARTBEAT, /* every half second, and at once when usage returns to nothing; echoed back */
    SK_MESSAGE_TASK_DONE,
    SK_MESSAGE_TASK_FAILED,
    SK_MESSAGE_TASK_PROGRESS, /* with each heartbeat, for each task that has all of its inputs */
    SK_MESSAGE_FIELDS,        /* before any rows, if the task's output says `describe` */
    SK_MESSAGE_ROWS,          /* the payload is whole DataRow messages */
    /* Coordinator to worker */
    SK_MESSAGE_WELCOME,
    SK_MESSAGE_REFUSED, /* `failure.error` says why; the worker exits if the error is final */
    SK_MESSAGE_ROSTER,  /* the workers that the messages after it mean by their numbers */
    SK_MESSAGE_MANIFEST,
    SK_MESSAGE_TASK,
    SK_MESSAGE_PREFETCH,  /* outputs of the exchange `id` that a task is likely to be told to read */
    SK_MESSAGE_CREDIT,    /* a result task sends while it has credit; it starts with SK_RESULT_WINDOW bytes */
    SK_MESSAGE_RELEASE,   /* tasks, finished or not, CTEs and prefetched exchanges that nothing will read */
    SK_MESSAGE_END_QUERY, /* finished or cancelled: stop its tasks, free all of it, and refuse late ones */
    /* Both ways */
    SK_MESSAGE_NOTE, /* the payload passes between a worker's sources and the coordinator's catalog */
    /* Worker to worker */
    SK_MESSAGE_FETCH,
    SK_MESSAGE_BLOCKS, /* the payload is whole blocks */
    SK_MESSAGE_FETCH_FAILED,
    /* Coordinator to worker */
    SK_MESSAGE_GRANTS, /* vended credentials, ahead of the tasks that need them and apart from them */
    /* To a worker, from the coordinator or another worker; and back, with the same id */
    SK_MESSAGE_FILE_REQUEST,
    SK_MESSAGE_FILE_REPLY,
    /* Coordinator to worker */
    SK_MESSAGE_READ, /* of a lake table's metadata in the data folder; `query` numbers the request */
    /* Worker to coordinator */
    SK_MESSAGE_CONTENT, /* the payload is a piece of the file; or JSON, with name, size, etag and modified of
                           each */
    SK_MESSAGE_READ_FAILED,
    SK_MESSAGE_KINDS
} sk_message_kind;

enum {
    SK_RESULT_WINDOW = 2 << 20,
    SK_READ_PIECE = 4 << 20, /* a shorter one is a file's last */
};

typedef struct {
    uint64_t tasks;
    uint64_t cte_entries;
    uint64_t exchange_bytes;
    uint64_t spill_bytes;
    uint64_t resident_bytes;
} sk_usage;

/* As in sk_task_report, for a task that is still running. */
typedef struct {
    uint64_t rows_in;
    uint64_t rows_out;
} sk_rows_so_far;

/* What a worker can be asked to do with a written file. */
typedef enum {
    SK_FILE_READ, /* reply with a piece of it from `offset` on, as the payload */
    SK_FILE_COPY, /* read it from the worker at `address`, and keep it if it has this size and checksum */
    SK_FILE_REMOVE,
    SK_FILE_EXPORT,      /* copy it to `url` */
    SK_FILE_CHECK_EMPTY, /* fail if the folder `url` holds anything */
} sk_file_action;

typedef struct {
    sk_file_action action;
    const char *name;
    const char *address;
    const char *checksum; /* NULL if it has none */
    const char *url;
    uint64_t size;
    uint64_t offset;
} sk_file_request;

typedef struct {
    sk_error error;     /* SK_ERROR_NONE if it was done */
    const char *stamp;  /* of a copy */
    bool source_failed; /* a copy could not be read, or was damaged */
} sk_file_reply;

typedef struct {
    sk_message_kind kind;
    uint64_t query;    /* where one is meant */
    uint32_t id;       /* the task; between workers, the number that the fetcher gave its request */
    const char *group; /* with a task: its query's resource group; may be NULL */
    uint32_t weight;   /* and that group's weight */
    uint64_t
        cpu_microseconds; /* with a task's progress or end: what its query has used there since the last */
    union {
        struct {
            const char *name;
            const char *address;
            const char *engine_version;
            uint64_t
                instance; /* random for each process: tells a reconnection from a second worker of one name */
            uint32_t threads;
            uint64_t memory;
        } registration;
        sk_usage usage;
        sk_task_report report;
        sk_rows_so_far progress;
        struct {
            sk_error error;
            const char *worker; /* SK_ERROR_LOST: the peer that could not be read, or NULL */
        } failure;
        sk_fields fields;
        uint64_t row_count;
        struct {
            sk_texts names;
            sk_texts addresses;
        } roster;
        sk_producer_list producers;
        sk_manifest manifest;
        sk_task task;
        uint64_t credit;
        sk_file_request file_request;
        sk_file_reply file_reply;
        sk_grants grants;
        struct {
            const char *path;
            const char *after; /* NULL, or list only the names after this */
            bool list;
            uint64_t offset;
        } read;
        struct {
            sk_numbers tasks;
            sk_numbers ctes;
            sk_numbers exchanges;
        } release;
        struct {
            sk_excerpt excerpt;
            bool compress;
        } fetch;
        bool last; /* blocks: the fetch is complete */
    };
} sk_message;

/* The greatest encoded message, and the greatest payload. A link that meets a larger one fails. */
enum {
    SK_MESSAGE_LIMIT = 256 << 20,
    SK_PAYLOAD_LIMIT = 1 << 30
};

/* The codec, which works on any thread. Decoding is safe on any bytes, and keeps no pointer into them. */
void sk_message_encode(const sk_message *message, sk_buffer *bytes);
sk_message *sk_message_decode(sk_arena *arena, sk_bytes bytes, sk_error *error);
/* A deep copy. */
sk_message *sk_message_copy(sk_arena *arena, const sk_message *message);

/* The cluster secret and the TLS contexts made from it. */
typedef struct sk_credentials sk_credentials;

sk_credentials *sk_credentials_load(const sk_security_options *options, sk_error *error);
void sk_credentials_destroy(sk_credentials *credentials);

/* A connection that carries messages, each with an optional payload of raw bytes. */
typedef struct sk_link sk_link;

typedef struct {
    /*
     * The message lives until this returns. `payload` is never NULL; move out of it what you want to keep. It
     * is one run of memory, aligned as by malloc, so neither evbuffer_pullup nor evbuffer_add_buffer copies
     * it.
     */
    void (*message)(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload);
    /* The link failed, was closed by the peer or never connected. It is freed when this returns. */
    void (*closed)(void *context, sk_link *link, const sk_error *error);
    /* Optional: little is left to write. */
    void (*writable)(void *context, sk_link *link);
} sk_link_handlers;

/* Messages may be sent at once. Failure, a wrong secret or version included, always arrives through `closed`.
 */
sk_link *sk_link_connect(sk_loop *loop, const sk_credentials *credentials, const char *address,
                         const sk_link_handlers *handlers, void *context);
/* Moves the bytes out of `payload`, which may be NULL, without copying them. Never calls a handler. */
void sk_link_send(sk_link *link, const sk_message *message, struct evbuffer *payload);
/* The same in two steps, of which the first works on any thread. The second takes the buffer over. */
sk_buffer sk_link_prepare(const sk_message *message);
void sk_link_send_prepared(sk_link *link, sk_buffer head, struct evbuffer *payload);
size_t sk_link_unsent(const sk_link *link);
void sk_link_set_handlers(sk_link *link, const sk_link_handlers *handlers);
void sk_link_set_context(sk_link *link, void *context);
/* HOST:PORT of the other end. */
const char *sk_link_peer(const sk_link *link);
/* Stops or resumes reading. */
void sk_link_pause(sk_link *link, bool paused);
/* The link fails if nothing at all arrives for this long while it is not paused; 0 for no limit. */
void sk_link_set_timeout(sk_link *link, unsigned milliseconds);
/* Frees the link, after trying to send what is queued. No handler is called again. Safe inside a handler. */
void sk_link_close(sk_link *link);

typedef struct sk_listener sk_listener;

/* Accepted links start with this context. Refuses to listen beyond loopback unless the credentials allow it.
 */
sk_listener *sk_listener_create(sk_loop *loop, const sk_credentials *credentials, const char *address,
                                const sk_link_handlers *handlers, void *context, sk_error *error);
const char *sk_listener_address(const sk_listener *listener);
/* Also closes the links that it accepted, through `closed`. */
void sk_listener_destroy(sk_listener *listener);

typedef struct {
    int descriptor; /* listening and non-blocking */
    bool loopback;
    char address[300]; /* HOST:PORT, with the real port */
} sk_port;

/* Opens any of the services' ports; the error names the address and the cause. */
bool sk_port_open(sk_port *port, const char *address, sk_error *error) SK_CHECKED;

#endif
