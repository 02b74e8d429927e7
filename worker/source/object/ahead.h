/*
 * Fetches what scans are about to read, on threads of its own. Thread-safe.
 *
 * A stream is the objects of one scan, in order, and what is needed of each. It is fetched from the place
 * that was read last up to a window's length further, so what DuckDB skips does not hold it up, and a scan
 * that stops early wastes little.
 */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_AHEAD_H
#define SKEIN_WORKER_SOURCE_OBJECT_AHEAD_H

#include "worker/source/object/remote.h"

/* What will be read of an object. Anything else is fetched when it is read. */
typedef struct {
    sk_texts columns;     /* Parquet: top-level columns, by their names in the file, whatever the case */
    sk_numbers field_ids; /* and by their field ids */
    SK_LIST(sk_row_range) rows; /* with none, all rows */
    SK_LIST(sk_extent) bytes;   /* any other file, in order; with none, all of it */
} sk_needs;

typedef struct sk_ahead sk_ahead;
typedef struct sk_stream sk_stream;

/* No request begins while those under way are for `memory` bytes. */
sk_ahead *sk_ahead_create(sk_cache *cache, uint64_t memory);
/* Once every stream has ended. */
void sk_ahead_destroy(sk_ahead *ahead);

sk_stream *sk_stream_begin(sk_ahead *ahead);
/* Copies the needs, and returns the object's position in the stream. The caller keeps the object alive. */
size_t sk_stream_add(sk_stream *stream, sk_remote *remote, uint64_t size, const sk_needs *needs);
/* Says that the object at a position is being read there. */
void sk_stream_note_read(sk_stream *stream, size_t position, sk_extent extent);
void sk_stream_end(sk_stream *stream);

#endif
