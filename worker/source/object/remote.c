#include "worker/source/object/remote.h"

#include "skein/http.h"
#include "skein/waiting.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

enum {
    LARGEST_FOOTER = 256 << 20,
    PATIENCE_NANOSECONDS = 100000000 /* between looks at whether a wait is still wanted */
};

/* A request that is under way. It lives on its thread's stack. */
typedef struct claim {
    LIST_ENTRY(claim) siblings;
    sk_extent extent;
} claim;

/* Opening claims a place beyond any object's end. */
static const sk_extent OPENING = {UINT64_MAX - 1, UINT64_MAX};

struct sk_remote {
    sk_cache *cache;
    bool is_parquet;
    atomic_uint references;
    atomic_int readers;
    atomic_bool open;
    atomic_bool stale;

    /* Changed only by the thread that opens it. */
    sk_arena *arena;
    sk_object object;
    sk_cache_key key;
    sk_parquet_layout layout;

    pthread_mutex_t lock;
    pthread_cond_t settled;
    LIST_HEAD(, claim) claims;
    uint64_t failures;
    sk_error failure; /* the last */
};

sk_remote *sk_remote_create(sk_cache *cache, const sk_object *object, bool is_parquet) {
    sk_remote *remote = sk_allocate(sizeof *remote);
    remote->cache = cache;
    remote->is_parquet = is_parquet;
    remote->references = 1;
    remote->object =
        (sk_object){sk_copy_text(object->url), object->size, sk_copy_text(object->etag), object->modified};
    pthread_mutex_init(&remote->lock, NULL);
    pthread_cond_init(&remote->settled, NULL);
    return remote;
}

sk_remote *sk_remote_retain(sk_remote *remote) {
    remote->references++;
    return remote;
}

void sk_remote_release(sk_remote *remote) {
    if (--remote->references > 0)
        return;
    pthread_cond_destroy(&remote->settled);
    pthread_mutex_destroy(&remote->lock);
    sk_arena_destroy(remote->arena);
    free((char *)remote->object.url);
    free((char *)remote->object.etag);
    free(remote);
}

void sk_remote_count_reader(sk_remote *remote, int change) {
    remote->readers += change;
}

const sk_parquet_layout *sk_remote_layout(const sk_remote *remote) {
    return remote->open ? &remote->layout : NULL;
}

bool sk_remote_is_stale(const sk_remote *remote) {
    return remote->stale;
}

/* ---- Taking turns ---- */

static bool is_unwanted(void *remote) {
    return ((const sk_remote *)remote)->readers == 0;
}

/* Whether another thread has claimed the extent's beginning. If not, cuts it short of any other claim. */
static bool is_claimed(const sk_remote *remote, sk_extent *extent) {
    const claim *other;
    LIST_FOREACH (other, &remote->claims, siblings) {
        if (other->extent.first <= extent->first && extent->first < other->extent.end)
            return true;
        if (other->extent.first > extent->first)
            extent->end = SK_MIN(extent->end, other->extent.first);
    }
    return false;
}

static void wait_a_while(sk_remote *remote) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + PATIENCE_NANOSECONDS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + PATIENCE_NANOSECONDS) % 1000000000;
    pthread_cond_timedwait(&remote->settled, &remote->lock, &until);
}

/*
 * Waits out other threads' claims on the extent's beginning, and claims as much of it as is then free. A
 * request that fails meanwhile has had its retries, so its failure is this thread's too.
 */
static bool begin_claim(sk_remote *remote, claim *mine, sk_error *error) {
    pthread_mutex_lock(&remote->lock);
    uint64_t failures = remote->failures;
    sk_extent wanted = mine->extent;
    bool claimed = false;
    while (!remote->stale && remote->failures == failures && !is_unwanted(remote) &&
           !(claimed = !is_claimed(remote, &mine->extent))) {
        wait_a_while(remote);
        mine->extent = wanted;
    }
    if (remote->stale || remote->failures != failures)
        *error = remote->failure;
    else if (!claimed)
        sk_fail(error, SK_STATE_CANCELLED, "reading %s was cancelled", remote->object.url);
    if (claimed)
        LIST_INSERT_HEAD(&remote->claims, mine, siblings);
    pthread_mutex_unlock(&remote->lock);
    return claimed;
}

static bool end_claim(sk_remote *remote, claim *mine, bool ok, const sk_error *error) {
    pthread_mutex_lock(&remote->lock);
    LIST_REMOVE(mine, siblings);
    if (!ok && !remote->stale && strcmp(error->sqlstate, SK_STATE_CANCELLED) != 0) {
        remote->failures++;
        remote->failure = *error;
        remote->stale = error->kind == SK_ERROR_STALE;
    }
    pthread_cond_broadcast(&remote->settled);
    pthread_mutex_unlock(&remote->lock);
    return ok;
}

/* ---- Fetching ---- */

/*
 * Fetches the first blocks of `extent` that are still missing when it is this thread's turn, and narrows the
 * extent to them. `bytes` stays empty if another thread has brought the first block meanwhile.
 */
static bool fetch(sk_remote *remote, sk_extent *extent, sk_buffer *bytes, sk_error *error) {
    claim mine = {.extent = sk_cache_blocks(&remote->key, *extent)};
    mine.extent.end = SK_MIN(mine.extent.end, mine.extent.first + SK_LONGEST_REQUEST + SK_CACHE_BLOCK);
    if (!begin_claim(remote, &mine, error))
        return false;
    sk_extent gap = sk_cache_first_gap(remote->cache, &remote->key, mine.extent);
    if (gap.end == 0 || gap.first != mine.extent.first) {
        *extent = (sk_extent){mine.extent.first, gap.end ? gap.first : mine.extent.end};
        return end_claim(remote, &mine, true, error);
    }
    *extent = gap;
    sk_http_abandon_when(is_unwanted, remote);
    bool ok = sk_object_read_range(remote->object.url, remote->object.etag, gap.first, gap.end - gap.first,
                                   bytes, error);
    sk_http_abandon_when(NULL, NULL);
    if (ok)
        sk_cache_put(remote->cache, &remote->key, gap, bytes->data);
    return end_claim(remote, &mine, ok, error);
}

static int compare_with_chunk(const void *offset, const void *chunk) {
    sk_extent bytes = ((const sk_column_chunk *)chunk)->bytes;
    return *(const uint64_t *)offset < bytes.first ? -1 : *(const uint64_t *)offset >= bytes.end;
}

/* How far it pays to fetch, when the byte at `offset` is missing. */
static uint64_t useful_end(const sk_remote *remote, uint64_t offset) {
    if (!sk_cache_is_keeping(remote->cache))
        return offset;
    if (remote->layout.chunks.count == 0)
        return remote->object.size;
    const sk_column_chunk *chunk = bsearch(&offset, remote->layout.chunks.items, remote->layout.chunks.count,
                                           sizeof *chunk, compare_with_chunk);
    return chunk ? chunk->bytes.end : offset;
}

/* What the cache lists and cannot give, since it is damaged beyond removal or evicted at once, comes direct.
 */
static bool read_direct(sk_remote *remote, sk_extent extent, char *into, sk_error *error) {
    sk_buffer bytes = {0};
    bool ok = sk_object_read_range(remote->object.url, remote->object.etag, extent.first,
                                   extent.end - extent.first, &bytes, error);
    if (ok)
        memcpy(into, bytes.data, bytes.size);
    sk_buffer_free(&bytes);
    return ok;
}

static bool read_through(sk_remote *remote, sk_extent extent, char *into, sk_error *error) {
    uint64_t at = extent.first;
    for (unsigned fruitless = 0; fruitless < 3;) {
        size_t cached = sk_cache_read(remote->cache, &remote->key, (sk_extent){at, extent.end},
                                      into + (at - extent.first));
        at += cached;
        if (at == extent.end)
            return true;
        sk_extent fetched = {at, SK_MAX(extent.end, useful_end(remote, at))};
        sk_buffer bytes = {0};
        sk_waiting_begin();
        bool ok = fetch(remote, &fetched, &bytes, error);
        sk_waiting_end();
        size_t taken = ok && bytes.size ? SK_MIN(fetched.end, extent.end) - at : 0;
        if (taken)
            memcpy(into + (at - extent.first), bytes.data + (at - fetched.first), taken);
        sk_buffer_free(&bytes);
        at += taken;
        if (!ok || at == extent.end)
            return ok;
        fruitless = cached || taken ? 0 : fruitless + 1;
    }
    return read_direct(remote, (sk_extent){at, extent.end}, into + (at - extent.first), error);
}

/* ---- Opening ---- */

static sk_extent tail_of(const sk_remote *remote) {
    uint64_t size = remote->object.size;
    return sk_cache_blocks(&remote->key, (sk_extent){size - SK_MIN(size, SK_TAIL_SIZE), size});
}

/* Until a reply has named the version, the cache cannot be asked. */
static bool pin(sk_remote *remote, sk_error *error) {
    remote->key.size = remote->object.size;
    sk_extent tail = tail_of(remote);
    sk_object seen = remote->object;
    sk_buffer bytes = {0};
    sk_arena *arena = sk_arena_create();
    sk_http_abandon_when(is_unwanted, remote);
    bool ok = seen.etag || sk_object_read_tail(arena, &seen, tail.end - tail.first, &bytes, error);
    sk_http_abandon_when(NULL, NULL);
    if (ok && !remote->object.etag)
        remote->object.etag = sk_copy_text(seen.etag);
    if (ok) {
        const char *version = seen.etag ? seen.etag : sk_arena_format(arena, "%jd", (intmax_t)seen.modified);
        remote->key = sk_cache_key_of(seen.url, version, seen.size);
    }
    if (ok && bytes.size)
        sk_cache_put(remote->cache, &remote->key, tail, bytes.data);
    sk_buffer_free(&bytes);
    sk_arena_destroy(arena);
    return ok;
}

/* A file that is not Parquet after all is left for its reader to complain of. */
static bool read_layout(sk_remote *remote, sk_error *error) {
    sk_extent tail = tail_of(remote);
    size_t tail_size = tail.end - tail.first;
    if (tail_size < 12)
        return true;
    char *bytes = sk_allocate(tail_size);
    bool ok = read_through(remote, tail, bytes, error);
    uint64_t size = ok ? sk_footer_size((const uint8_t *)bytes + tail_size - 8) : 0;
    if (size > 0 && size <= SK_MIN(tail.end - 8, LARGEST_FOOTER)) {
        bytes = sk_reallocate(bytes, size);
        ok = read_through(remote, (sk_extent){tail.end - 8 - size, tail.end - 8}, bytes, error);
        if (ok) {
            remote->arena = sk_arena_create();
            sk_footer_parse(remote->arena, (sk_bytes){(const uint8_t *)bytes, size}, tail.end,
                            &remote->layout);
        }
    }
    free(bytes);
    return ok;
}

bool sk_remote_open(sk_remote *remote, sk_error *error) {
    if (remote->open)
        return true;
    sk_waiting_begin();
    claim mine = {.extent = OPENING};
    bool ok = begin_claim(remote, &mine, error);
    if (ok) {
        ok = remote->open || (pin(remote, error) && (!remote->is_parquet || read_layout(remote, error)));
        remote->open = ok;
        end_claim(remote, &mine, ok, error);
    }
    sk_waiting_end();
    return ok;
}

bool sk_remote_read(sk_remote *remote, sk_extent extent, void *into, sk_error *error) {
    return sk_remote_open(remote, error) && read_through(remote, extent, into, error);
}

bool sk_remote_is_cached(sk_remote *remote, sk_extent extent) {
    return remote->open && sk_cache_first_gap(remote->cache, &remote->key, extent).end == 0;
}

bool sk_remote_prefetch(sk_remote *remote, sk_extent extent, sk_error *error) {
    bool ok = sk_remote_open(remote, error);
    while (ok && extent.first < extent.end) {
        /* Neighbouring chunks share a block, which need not be waited for. */
        sk_extent next = sk_cache_blocks(&remote->key, extent);
        sk_extent unclaimed = next;
        pthread_mutex_lock(&remote->lock);
        bool skipped = is_claimed(remote, &unclaimed);
        pthread_mutex_unlock(&remote->lock);
        sk_buffer bytes = {0};
        ok = skipped || fetch(remote, &next, &bytes, error);
        sk_buffer_free(&bytes);
        extent.first = skipped ? next.first + SK_CACHE_BLOCK : next.end;
    }
    return ok;
}
