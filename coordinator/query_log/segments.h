/*
 * The stored form of the query log. A segment holds the statements that ended within a moment, and is one row
 * of a store: its kind is "statements 1", where 1 is the format's version, and its key is its time in hex.
 * Its value is cells, statement after statement. A cell is `LENGTH:TEXT,`, or a lone comma for NULL.
 *
 * The functions of a store block, and one thread calls them at a time. After a failure, the next call opens
 * the store again.
 */
#ifndef SKEIN_QUERY_LOG_SEGMENTS_H
#define SKEIN_QUERY_LOG_SEGMENTS_H

#include "skein/buffer.h"
#include "skein/error.h"

#include <sys/queue.h>

typedef struct sk_segment {
    STAILQ_ENTRY(sk_segment) link;
    uint64_t time; /* epoch microseconds; no two segments have the same */
    size_t size;   /* what it counts for against the log's size */
    sk_buffer text;
} sk_segment;

/* Oldest first. */
typedef struct {
    STAILQ_HEAD(, sk_segment) list;
    uint64_t size;
} sk_segments;

void sk_segments_init(sk_segments *segments);
void sk_segments_clear(sk_segments *segments);
sk_segment *sk_segments_add(sk_segments *segments, uint64_t time);
void sk_segments_drop_oldest(sk_segments *segments);
/* Empties `from`. */
void sk_segments_append(sk_segments *to, sk_segments *from);
/* `segment` is one of `segments`. The text is NULL or UTF-8. */
void sk_segment_add_cell(sk_segments *segments, sk_segment *segment, const char *text);

typedef struct {
    const char *state; /* as --state; NULL for a store in memory */
    uint64_t most_bytes;
    uint64_t most_microseconds;
    struct sk_state_store *store;
    sk_segments stored; /* without their text */
} sk_segment_store;

/* Stores the segments and empties the list, unless it fails. Removes those past the limits. */
bool sk_segment_store_write(sk_segment_store *self, sk_segments *fresh, sk_error *error) SK_CHECKED;
/* After a write that has succeeded: adds every cell, `width` for each statement. */
bool sk_segment_store_read(sk_segment_store *self, size_t width, sk_arena *arena, sk_texts *cells,
                           sk_error *error) SK_CHECKED;
void sk_segment_store_close(sk_segment_store *self);

#endif
