#include "worker/source/object/ahead.h"

#include "skein/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/queue.h>

enum {
    MOST_THREADS = 32,
    FIRST_WINDOW = 16 << 20, /* it grows by what has been read */
    LARGEST_WINDOW = 128 << 20,
    WINDOWS_IN_CACHE = 8, /* so that several scans do not evict what they have yet to read */
    MOST_STEPS = 256,     /* pieces and objects in a window */
    CHEAP_GAP = 32 << 10, /* fetching this much in vain costs less than another request */
};

/* One request's worth. */
typedef struct {
    sk_extent bytes;
    bool taken;
} piece;

typedef struct {
    sk_remote *remote;
    uint64_t size;
    sk_needs needs;
    bool opening;
    bool planned;
    SK_LIST(piece) pieces;
} item;

struct sk_stream {
    TAILQ_ENTRY(sk_stream) siblings;
    sk_ahead *ahead;
    sk_arena *arena;
    SK_LIST(item) items;
    size_t item_read; /* the place that was read last */
    size_t piece_read;
    uint64_t window;
};

struct sk_ahead {
    sk_cache *cache;
    uint64_t largest_window;
    uint64_t memory;
    uint64_t in_flight; /* the bytes of the requests that have been taken */
    pthread_mutex_t lock;
    pthread_cond_t work;
    TAILQ_HEAD(, sk_stream) streams; /* they take turns */
    pthread_t threads[MOST_THREADS];
    size_t thread_count;
    size_t idle;
    bool stopping;
};

/* ---- From needs to pieces ---- */

static void add_extent(sk_arena *arena, item *object, sk_extent bytes) {
    piece *last = object->pieces.count ? &object->pieces.items[object->pieces.count - 1] : NULL;
    if (last && bytes.first <= last->bytes.end + CHEAP_GAP && bytes.end >= last->bytes.end &&
        bytes.end - last->bytes.first <= SK_LONGEST_REQUEST) {
        last->bytes.end = bytes.end;
        return;
    }
    for (uint64_t at = bytes.first; at < bytes.end; at += SK_LONGEST_REQUEST)
        SK_PUSH(arena, object->pieces, (piece){{at, SK_MIN(at + SK_LONGEST_REQUEST, bytes.end)}});
}

static bool needs_field(const sk_needs *needs, const sk_parquet_field *field) {
    SK_EACH (name, needs->columns)
        if (strcasecmp(*name, field->name) == 0)
            return true;
    return field->id >= 0 && sk_numbers_contain(needs->field_ids, (uint32_t)field->id);
}

static bool needs_group(const sk_needs *needs, sk_row_range group) {
    SK_EACH (rows, needs->rows)
        if (rows->first < group.first + group.count &&
            (group.first < rows->first || group.first - rows->first < rows->count))
            return true;
    return needs->rows.count == 0;
}

static void plan_chunks(sk_arena *arena, item *object, const sk_parquet_layout *layout) {
    bool *fields = sk_allocate(layout->fields.count + layout->groups.count + 1);
    bool *groups = fields + layout->fields.count;
    for (size_t i = 0; i < layout->fields.count; i++)
        fields[i] = needs_field(&object->needs, &layout->fields.items[i]);
    for (size_t i = 0; i < layout->groups.count; i++)
        groups[i] = needs_group(&object->needs, layout->groups.items[i]);
    SK_EACH (chunk, layout->chunks)
        if (fields[chunk->field] && groups[chunk->group])
            add_extent(arena, object, chunk->bytes);
    free(fields);
}

/* False while the object has yet to be opened. */
static bool plan(sk_stream *stream, item *object) {
    const sk_parquet_layout *layout = object->planned ? NULL : sk_remote_layout(object->remote);
    if (layout == NULL)
        return object->planned;
    if (layout->fields.count > 0) {
        plan_chunks(stream->arena, object, layout);
    } else if (object->needs.bytes.count == 0) {
        add_extent(stream->arena, object, (sk_extent){0, object->size});
    } else {
        SK_EACH (bytes, object->needs.bytes)
            add_extent(stream->arena, object, (sk_extent){bytes->first, SK_MIN(bytes->end, object->size)});
    }
    object->planned = true;
    return true;
}

/* ---- Fetching ---- */

/* With an empty extent, it is to open the object. */
typedef struct {
    sk_remote *remote;
    sk_extent bytes;
} request;

static bool take_from(sk_stream *stream, request *next) {
    uint64_t ahead = 0;
    size_t steps = 0;
    for (size_t i = stream->item_read; i < stream->items.count && steps++ < MOST_STEPS; i++) {
        item *object = &stream->items.items[i];
        if (!plan(stream, object)) {
            ahead += SK_TAIL_SIZE;
            if (!object->opening && ahead <= stream->window) {
                object->opening = true;
                *next = (request){object->remote};
                return true;
            }
        }
        for (size_t j = i == stream->item_read ? stream->piece_read : 0; j < object->pieces.count; j++) {
            piece *each = &object->pieces.items[j];
            if (ahead >= stream->window || steps++ >= MOST_STEPS)
                return false;
            ahead += each->bytes.end - each->bytes.first;
            if (!each->taken) {
                each->taken = true;
                *next = (request){object->remote, each->bytes};
                return true;
            }
        }
    }
    return false;
}

static bool take(sk_ahead *ahead, request *next) {
    if (ahead->in_flight >= ahead->memory || !sk_cache_is_keeping(ahead->cache))
        return false;
    sk_stream *stream;
    TAILQ_FOREACH (stream, &ahead->streams, siblings) {
        if (take_from(stream, next)) {
            ahead->in_flight += next->bytes.end - next->bytes.first;
            sk_remote_retain(next->remote);
            TAILQ_REMOVE(&ahead->streams, stream, siblings);
            TAILQ_INSERT_TAIL(&ahead->streams, stream, siblings);
            return true;
        }
    }
    return false;
}

static void *serve(void *context);

static void wake_one(sk_ahead *ahead) {
    if (ahead->idle > 0)
        pthread_cond_signal(&ahead->work);
    else if (ahead->thread_count < MOST_THREADS && !ahead->stopping)
        ahead->thread_count += pthread_create(&ahead->threads[ahead->thread_count], NULL, serve, ahead) == 0;
}

/* Only a thread that is about to wait for the store wakes another, so a scan of cached objects uses one. */
static void fulfil(sk_ahead *ahead, request next) {
    if (!sk_remote_is_cached(next.remote, next.bytes)) {
        pthread_mutex_lock(&ahead->lock);
        wake_one(ahead);
        pthread_mutex_unlock(&ahead->lock);
        sk_error error;
        if (!sk_remote_prefetch(next.remote, next.bytes, &error))
            sk_log(SK_LOG_DEBUG, 0, "reading ahead: %s", error.message);
    }
    sk_remote_release(next.remote);
}

static void *serve(void *context) {
    sk_ahead *ahead = context;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopping) {
        request next;
        if (take(ahead, &next)) {
            pthread_mutex_unlock(&ahead->lock);
            fulfil(ahead, next);
            pthread_mutex_lock(&ahead->lock);
            ahead->in_flight -= next.bytes.end - next.bytes.first;
        } else {
            ahead->idle++;
            pthread_cond_wait(&ahead->work, &ahead->lock);
            ahead->idle--;
        }
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

sk_ahead *sk_ahead_create(sk_cache *cache, uint64_t memory) {
    sk_ahead *ahead = sk_allocate(sizeof *ahead);
    ahead->cache = cache;
    ahead->memory = SK_MAX(memory, SK_LONGEST_REQUEST);
    ahead->largest_window = SK_MIN(LARGEST_WINDOW, sk_cache_limit(cache) / WINDOWS_IN_CACHE);
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->work, NULL);
    TAILQ_INIT(&ahead->streams);
    return ahead;
}

void sk_ahead_destroy(sk_ahead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    ahead->stopping = true;
    pthread_cond_broadcast(&ahead->work);
    pthread_mutex_unlock(&ahead->lock);
    for (size_t i = 0; i < ahead->thread_count; i++)
        pthread_join(ahead->threads[i], NULL);
    pthread_cond_destroy(&ahead->work);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}

/* ---- Streams ---- */

sk_stream *sk_stream_begin(sk_ahead *ahead) {
    sk_arena *arena = sk_arena_create();
    sk_stream *stream = SK_NEW(arena, sk_stream);
    *stream =
        (sk_stream){.ahead = ahead, .arena = arena, .window = SK_MIN(FIRST_WINDOW, ahead->largest_window)};
    pthread_mutex_lock(&ahead->lock);
    TAILQ_INSERT_TAIL(&ahead->streams, stream, siblings);
    pthread_mutex_unlock(&ahead->lock);
    return stream;
}

size_t sk_stream_add(sk_stream *stream, sk_remote *remote, uint64_t size, const sk_needs *needs) {
    sk_arena *arena = stream->arena;
    pthread_mutex_lock(&stream->ahead->lock);
    sk_needs copy = {SK_CLONE(arena, needs->columns), SK_CLONE(arena, needs->field_ids),
                     SK_CLONE(arena, needs->rows), SK_CLONE(arena, needs->bytes)};
    SK_EACH (name, copy.columns)
        *name = sk_arena_text(arena, *name);
    size_t position = stream->items.count;
    SK_PUSH(arena, stream->items, (item){remote, size, copy});
    if (position < stream->item_read + MOST_STEPS)
        wake_one(stream->ahead);
    pthread_mutex_unlock(&stream->ahead->lock);
    return position;
}

static int compare_with_piece(const void *offset, const void *element) {
    sk_extent bytes = ((const piece *)element)->bytes;
    return *(const uint64_t *)offset < bytes.first ? -1 : *(const uint64_t *)offset >= bytes.end;
}

/* DuckDB reads some footers while it plans. Only when an object has no pieces does that mark a place. */
void sk_stream_note_read(sk_stream *stream, size_t position, sk_extent extent) {
    pthread_mutex_lock(&stream->ahead->lock);
    item *object = &stream->items.items[position];
    bool was_planned = object->planned;
    const piece *found = plan(stream, object) && object->pieces.count
                             ? bsearch(&extent.first, object->pieces.items, object->pieces.count,
                                       sizeof *found, compare_with_piece)
                             : NULL;
    size_t index = found ? (size_t)(found - object->pieces.items) : 0;
    bool moved = (found || object->pieces.count == 0) &&
                 (position != stream->item_read || index != stream->piece_read);
    if (moved) {
        stream->item_read = position;
        stream->piece_read = index;
    }
    if (found)
        stream->window = SK_MIN(stream->window + (extent.end - extent.first), stream->ahead->largest_window);
    if (moved || !was_planned)
        wake_one(stream->ahead);
    pthread_mutex_unlock(&stream->ahead->lock);
}

void sk_stream_end(sk_stream *stream) {
    pthread_mutex_lock(&stream->ahead->lock);
    TAILQ_REMOVE(&stream->ahead->streams, stream, siblings);
    pthread_mutex_unlock(&stream->ahead->lock);
    sk_arena_destroy(stream->arena);
}
