#include "coordinator/query_log/segments.h"

#include "coordinator/catalog/model/version.h"
#include "coordinator/catalog/store/location.h"
#include "skein/units.h"
#include "skein/wire.h"

#include <stdlib.h>
#include <string.h>

#define SEGMENT_KIND "statements 1"

enum {
    ROW_OVERHEAD = 64
};

/* ---- Lists ---- */

void sk_segments_init(sk_segments *segments) {
    STAILQ_INIT(&segments->list);
    segments->size = 0;
}

static void grow(sk_segments *segments, sk_segment *segment, size_t size) {
    segment->size += size;
    segments->size += size;
}

sk_segment *sk_segments_add(sk_segments *segments, uint64_t time) {
    sk_segment *segment = sk_allocate(sizeof *segment);
    segment->time = time;
    STAILQ_INSERT_TAIL(&segments->list, segment, link);
    grow(segments, segment, ROW_OVERHEAD);
    return segment;
}

void sk_segments_drop_oldest(sk_segments *segments) {
    sk_segment *oldest = STAILQ_FIRST(&segments->list);
    STAILQ_REMOVE_HEAD(&segments->list, link);
    segments->size -= oldest->size;
    sk_buffer_free(&oldest->text);
    free(oldest);
}

void sk_segments_clear(sk_segments *segments) {
    while (!STAILQ_EMPTY(&segments->list))
        sk_segments_drop_oldest(segments);
}

void sk_segments_append(sk_segments *to, sk_segments *from) {
    STAILQ_CONCAT(&to->list, &from->list);
    to->size += from->size;
    from->size = 0;
}

/* ---- Cells ---- */

void sk_segment_add_cell(sk_segments *segments, sk_segment *segment, const char *text) {
    size_t before = segment->text.size;
    if (text != NULL) {
        char length[SK_WIRE_TEXT_SIZE] = "";
        sk_print_integer(length, (int64_t)strlen(text));
        sk_buffer_add_text(&segment->text, length);
        sk_buffer_add_text(&segment->text, ":");
        sk_buffer_add_text(&segment->text, text);
    }
    sk_buffer_add_text(&segment->text, ",");
    grow(segments, segment, segment->text.size - before);
}

typedef struct {
    sk_segment_store *owner;
    size_t width;
    sk_arena *arena;
    sk_texts *cells; /* NULL if only the list of segments is wanted */
} reading;

/* The cells point into one copy of the text, in which each closing comma becomes a zero. */
static bool split_cells(const reading *read, const char *text, size_t size) {
    char *at = sk_arena_text_n(read->arena, text, size);
    for (const char *end = at + size; at < end; *at++ = '\0') {
        const char *cell = NULL;
        if (*at != ',') {
            size_t length = strtoul(at, &at, 10);
            if (*at != ':' || length >= (size_t)(end - at) - 1 || at[length + 1] != ',')
                return false;
            cell = at + 1;
            at += length + 1;
        }
        SK_PUSH(read->arena, *read->cells, cell);
    }
    return read->cells->count % read->width == 0;
}

/* ---- The store ---- */

static bool load_segment(void *context, sk_state_row row, sk_error *error) {
    const reading *read = context;
    sk_segments *stored = &read->owner->stored;
    size_t size = strlen(row.value);
    grow(stored, sk_segments_add(stored, strtoull(row.key, NULL, 16)), size);
    return read->cells == NULL || split_cells(read, row.value, size) ||
           sk_fail(error, SK_STATE_CORRUPT, "%s is damaged at the key %s", read->owner->store->name, row.key);
}

/* The list is made afresh, since a coordinator that has just been replaced may have added to the store. */
static bool load(reading read, sk_error *error) {
    sk_state_store *store = read.owner->store;
    sk_segments_clear(&read.owner->stored);
    return store->read(store, SEGMENT_KIND, load_segment, &read, error);
}

void sk_segment_store_close(sk_segment_store *self) {
    if (self->store != NULL)
        self->store->close(self->store);
    self->store = NULL;
    sk_segments_clear(&self->stored);
}

static bool close_unless(sk_segment_store *self, bool ok) {
    if (!ok)
        sk_segment_store_close(self);
    return ok;
}

static bool open_store(sk_segment_store *self, sk_error *error) {
    return self->store != NULL ||
           ((self->store = sk_state_open_log(self->state, error)) != NULL && load((reading){self}, error));
}

static bool oldest_must_go(const sk_segment_store *self, uint64_t added) {
    const sk_segment *oldest = STAILQ_FIRST(&self->stored.list);
    return oldest != NULL && (self->stored.size + added > self->most_bytes ||
                              oldest->time + self->most_microseconds < sk_epoch_microseconds());
}

static bool put(sk_state_store *store, uint64_t time, const char *text, sk_error *error) {
    return store->write(store, (sk_state_row){SEGMENT_KIND, sk_hex_key(time).text, text}, error);
}

static bool commit(sk_segment_store *self, sk_segments *fresh, sk_error *error) {
    sk_state_store *store = self->store;
    bool ok = store->begin(store, error);
    for (; ok && oldest_must_go(self, fresh->size); sk_segments_drop_oldest(&self->stored))
        ok = put(store, STAILQ_FIRST(&self->stored.list)->time, NULL, error);
    sk_segment *segment;
    STAILQ_FOREACH(segment, &fresh->list, link)
    ok = ok && put(store, segment->time, sk_buffer_text(&segment->text), error);
    return sk_state_store_end(store, ok, error);
}

bool sk_segment_store_write(sk_segment_store *self, sk_segments *fresh, sk_error *error) {
    while (fresh->size > self->most_bytes)
        sk_segments_drop_oldest(fresh);
    bool ok = open_store(self, error) &&
              ((STAILQ_EMPTY(&fresh->list) && !oldest_must_go(self, 0)) || commit(self, fresh, error));
    if (!close_unless(self, ok))
        return false;
    sk_segment *segment;
    STAILQ_FOREACH(segment, &fresh->list, link)
    sk_buffer_free(&segment->text);
    sk_segments_append(&self->stored, fresh);
    return true;
}

bool sk_segment_store_read(sk_segment_store *self, size_t width, sk_arena *arena, sk_texts *cells,
                           sk_error *error) {
    return close_unless(self, load((reading){self, width, arena, cells}, error));
}
