/* A query's result on its way to a client, whether the coordinator computes it or the workers do. */
#ifndef SKEIN_STATEMENT_STREAM_H
#define SKEIN_STATEMENT_STREAM_H

#include "coordinator/statement/command.h"
#include "coordinator/statement/pivot.h"

/* Holds a bounded number of bytes: the query is paused until they are taken. Others only read these fields.
 */
typedef struct sk_row_stream {
    sk_arena *arena;
    sk_session *session; /* NULL once closed, while the query winds down */
    const char *sql;
    sk_described_query described_query; /* the portal's */
    sk_variables variables;
    sk_query_request request;
    sk_explain_format explain_format;

    sk_bind_job *job;
    sk_pivot_search pivots;
    bool ran_here; /* or tried to */
    bool bound;
    bool described;
    sk_fields fields;
    sk_columns columns;

    sk_query *query;
    bool started;
    bool paused;
    bool finished;
    struct evbuffer *rows;
    uint64_t waiting; /* how many rows that holds */
    sk_error error;
} sk_row_stream;

/* Starts to bind. Unless `lazy`, a statement that needs no worker is run in the same step. */
sk_row_stream *sk_row_stream_open(sk_session *session, const char *sql, const sk_command *command,
                                  sk_logged_statement *logged, sk_bytes formats, bool lazy);
/* A finished stream of text columns, to which the caller adds rows. */
sk_row_stream *sk_row_stream_of_text(sk_session *session, const char *const *names, size_t count);
void sk_row_stream_add(sk_row_stream *stream, const char *const *values);
/* Cancels what is left of the query, and clears the pointer. Takes NULL. */
void sk_row_stream_close(sk_row_stream **owner);

/* Done once `columns` and `fields` are as known as binding can make them. Only its errors have a position. */
sk_progress sk_row_stream_bind(sk_row_stream *stream, sk_error *error);
/* After that: done once `fields` are known, which may take running the query. */
sk_progress sk_row_stream_describe(sk_row_stream *stream, sk_error *error);
/* Before it has started: has it use other formats. */
bool sk_row_stream_set_formats(sk_row_stream *stream, sk_bytes formats, sk_error *error) SK_CHECKED;

typedef struct {
    uint64_t limit;
    uint64_t count; /* how many rows have gone so far */
    bool discard;
    const sk_copy_options *copy; /* if not NULL, send CopyData */
} sk_delivery;

/* Runs the query, and sends rows while the client has room. Done at the limit, or at the end of the result.
 */
sk_progress sk_row_stream_deliver(sk_row_stream *stream, sk_delivery *delivery, sk_error *error);

#endif
