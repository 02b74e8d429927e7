#include "worker/source/object/cache.h"

#include "skein/file.h"
#include "skein/log.h"
#include "skein/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

/* Where the library offers it, XXH3 then uses the widest vectors that the processor has. */
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

/* The number is the format's version. Files of another version are only evicted. */
#define SUFFIX ".blocks1"
#define DEFAULT_LIMIT (UINT64_C(10) << 30)

enum {
    SEGMENT_BLOCKS = 256,
    SEGMENT = SEGMENT_BLOCKS * SK_CACHE_BLOCK,
    HEADER = 4096, /* the checksums, of which 0 means that there is no block */
    NAME_SIZE = 64
};

typedef struct segment {
    char name[NAME_SIZE]; /* first, so that a name can be searched for */
    TAILQ_ENTRY(segment) siblings;
    uint64_t bytes; /* on disk */
    time_t used;    /* the file's time of modification, which keeps the order across restarts */
} segment;

struct sk_cache {
    char *path;
    uint64_t limit;
    atomic_bool failing;
    atomic_int folder;
    pthread_mutex_t lock;
    void *by_name;
    TAILQ_HEAD(, segment) by_use; /* the least recent first */
    uint64_t bytes;               /* with those that are being written */
};

/* The part of an extent that lies in one segment. */
typedef struct {
    char name[NAME_SIZE];
    sk_extent wanted;
    sk_extent blocks;
    size_t count;
    off_t checksums_at;
    off_t blocks_at;
    uint64_t checksums[SEGMENT_BLOCKS];
} span;

sk_cache_key sk_cache_key_of(const char *url, const char *etag, uint64_t size) {
    char *text = sk_format("%" PRIu64 "\n%s\n%s", size, etag, url);
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    free(text);
    return (sk_cache_key){{hash.high64, hash.low64}, size};
}

static void first_span(const sk_cache_key *key, sk_extent extent, span *part) {
    uint64_t number = extent.first / SEGMENT;
    snprintf(part->name, sizeof part->name, "%016" PRIx64 "%016" PRIx64 "-%" PRIu64 SUFFIX, key->hash[0],
             key->hash[1], number);
    part->wanted = (sk_extent){extent.first, SK_MIN(extent.end, (number + 1) * SEGMENT)};
    part->blocks = sk_cache_blocks(key, part->wanted);
    part->count = (part->blocks.end - part->blocks.first + SK_CACHE_BLOCK - 1) / SK_CACHE_BLOCK;
    part->checksums_at = (off_t)(part->blocks.first % SEGMENT / SK_CACHE_BLOCK * sizeof(uint64_t));
    part->blocks_at = (off_t)(HEADER + part->blocks.first % SEGMENT);
}

static sk_extent block_of(const span *part, size_t index) {
    uint64_t first = part->blocks.first + index * SK_CACHE_BLOCK;
    return (sk_extent){first, SK_MIN(first + SK_CACHE_BLOCK, part->blocks.end)};
}

static uint64_t checksum(const sk_cache_key *key, sk_extent block, const void *bytes) {
    uint64_t place[] = {key->hash[0], key->hash[1], block.first};
    return (XXH3_64bits(bytes, block.end - block.first) ^ XXH3_64bits(place, sizeof place)) | 1;
}

/* ---- The index, under the lock ---- */

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static segment *find(sk_cache *cache, const char *name) {
    segment **found = tfind(name, &cache->by_name, compare_names);
    return found ? *found : NULL;
}

static void forget(sk_cache *cache, segment *entry) {
    tdelete(entry, &cache->by_name, compare_names);
    TAILQ_REMOVE(&cache->by_use, entry, siblings);
    cache->bytes -= entry->bytes;
    free(entry);
}

static void evict_down_to(sk_cache *cache, uint64_t bytes) {
    for (segment *oldest; cache->bytes > bytes && (oldest = TAILQ_FIRST(&cache->by_use)) != NULL;) {
        unlinkat(cache->folder, oldest->name, 0);
        forget(cache, oldest);
    }
}

/* Makes the index agree with the file, as the most recently used. */
static void account(sk_cache *cache, const char *name) {
    segment *entry = find(cache, name);
    if (entry)
        forget(cache, entry);
    struct stat status;
    if (fstatat(cache->folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return;
    entry = sk_allocate(sizeof *entry);
    *entry = (segment){.bytes = (uint64_t)status.st_blocks * 512, .used = status.st_mtime};
    snprintf(entry->name, sizeof entry->name, "%s", name);
    tsearch(entry, &cache->by_name, compare_names);
    TAILQ_INSERT_TAIL(&cache->by_use, entry, siblings);
    cache->bytes += entry->bytes;
}

/* ---- Reading ---- */

/* Opens the span's file and reads its checksums, or returns -1. */
static int open_span(sk_cache *cache, span *part) {
    time_t now = time(NULL);
    pthread_mutex_lock(&cache->lock);
    segment *entry = find(cache, part->name);
    bool dated = entry && entry->used < now - 60;
    if (entry) {
        TAILQ_REMOVE(&cache->by_use, entry, siblings);
        TAILQ_INSERT_TAIL(&cache->by_use, entry, siblings);
        entry->used = dated ? now : entry->used;
    }
    pthread_mutex_unlock(&cache->lock);
    int file = entry ? openat(cache->folder, part->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    size_t size = part->count * sizeof(uint64_t);
    if (file >= 0 && pread(file, part->checksums, size, part->checksums_at) != (ssize_t)size) {
        close(file);
        return -1;
    }
    if (file >= 0 && dated)
        futimens(file, NULL);
    return file;
}

/* Blocks that are wanted whole go straight to the caller's memory, and the one at each end by way of a copy.
 */
static size_t read_blocks(int file, const sk_cache_key *key, const span *part, char *into, bool *damaged) {
    char edges[2][SK_CACHE_BLOCK];
    struct iovec places[SEGMENT_BLOCKS];
    size_t count = 0;
    for (; count < part->count && part->checksums[count] != 0; count++) {
        sk_extent block = block_of(part, count);
        bool whole = block.first >= part->wanted.first && block.end <= part->wanted.end;
        char *place = whole ? into + (block.first - part->wanted.first) : edges[count > 0];
        places[count] = (struct iovec){place, block.end - block.first};
    }
    ssize_t got = count ? TEMP_FAILURE_RETRY(preadv(file, places, (int)count, part->blocks_at)) : 0;
    uint64_t done = part->wanted.first;
    for (size_t i = 0; i < count; i++) {
        sk_extent block = block_of(part, i);
        const char *bytes = places[i].iov_base;
        *damaged = got < (ssize_t)(block.end - part->blocks.first) ||
                   checksum(key, block, bytes) != part->checksums[i];
        if (*damaged)
            break;
        uint64_t end = SK_MIN(block.end, part->wanted.end);
        if (bytes == edges[i > 0])
            memcpy(into + (done - part->wanted.first), bytes + (done - block.first), end - done);
        done = end;
    }
    return done - part->wanted.first;
}

static void discard(sk_cache *cache, const char *name) {
    sk_log(SK_LOG_WARNING, 0, "the cache file %s/%s is damaged, and will be fetched again", cache->path,
           name);
    pthread_mutex_lock(&cache->lock);
    unlinkat(cache->folder, name, 0);
    account(cache, name);
    pthread_mutex_unlock(&cache->lock);
}

size_t sk_cache_read(sk_cache *cache, const sk_cache_key *key, sk_extent extent, void *into) {
    span part = {.wanted.end = extent.first};
    uint64_t at = extent.first;
    while (at < extent.end && at == part.wanted.end) {
        first_span(key, (sk_extent){at, extent.end}, &part);
        int file = open_span(cache, &part);
        if (file < 0)
            break;
        bool damaged = false;
        at += read_blocks(file, key, &part, (char *)into + (at - extent.first), &damaged);
        close(file);
        if (damaged)
            discard(cache, part.name);
    }
    return at - extent.first;
}

sk_extent sk_cache_first_gap(sk_cache *cache, const sk_cache_key *key, sk_extent extent) {
    sk_extent gap = {0};
    span part;
    for (; extent.first < extent.end; extent.first = part.wanted.end) {
        first_span(key, extent, &part);
        int file = open_span(cache, &part);
        if (file >= 0)
            close(file);
        for (size_t i = 0; i < part.count; i++) {
            if (file < 0 || part.checksums[i] == 0)
                gap = (sk_extent){gap.end ? gap.first : block_of(&part, i).first, block_of(&part, i).end};
            else if (gap.end)
                return gap;
        }
    }
    return gap;
}

/* ---- Writing ---- */

static bool write_at(int file, const void *bytes, size_t size, off_t offset) {
    return lseek(file, offset, SEEK_SET) == offset && sk_write_all(file, bytes, size);
}

/* Someone may clear the cache by removing its folder. The descriptor keeps its number, for other threads. */
static void restore_folder(sk_cache *cache) {
    sk_error ignored;
    int folder = sk_folder_create(cache->path, 0700, &ignored) ? open(cache->path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0)
        return;
    if (flock(folder, LOCK_EX | LOCK_NB) == 0)
        dup3(folder, cache->folder, O_CLOEXEC);
    close(folder);
}

/* The checksums go last, so that no reader takes a block that is still being written for a damaged one. */
static int write_span(sk_cache *cache, const span *part, const char *bytes) {
    int file = openat(cache->folder, part->name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    bool written = file >= 0 &&
                   write_at(file, bytes, part->blocks.end - part->blocks.first, part->blocks_at) &&
                   write_at(file, part->checksums, part->count * sizeof(uint64_t), part->checksums_at);
    int failure = written ? 0 : errno;
    if (file >= 0)
        close(file);
    return failure;
}

static void put_span(sk_cache *cache, const sk_cache_key *key, span *part, const char *bytes) {
    for (size_t i = 0; i < part->count; i++)
        part->checksums[i] = checksum(key, block_of(part, i), bytes + i * SK_CACHE_BLOCK);
    uint64_t room = HEADER + part->count * SK_CACHE_BLOCK;
    pthread_mutex_lock(&cache->lock);
    cache->bytes += room;
    evict_down_to(cache, cache->limit);
    pthread_mutex_unlock(&cache->lock);

    int failure = write_span(cache, part, bytes);

    pthread_mutex_lock(&cache->lock);
    cache->bytes -= room;
    account(cache, part->name);
    /* Spilling and writing may need the same disk more. */
    evict_down_to(cache, failure == ENOSPC || failure == EDQUOT ? cache->bytes / 2 : cache->limit);
    if (failure == ENOENT)
        restore_folder(cache);
    pthread_mutex_unlock(&cache->lock);
    if (!atomic_exchange(&cache->failing, failure != 0) && failure)
        sk_log(SK_LOG_WARNING, 0, "cannot write to the cache in %s: %s", cache->path, strerror(failure));
}

void sk_cache_put(sk_cache *cache, const sk_cache_key *key, sk_extent extent, const void *bytes) {
    span part;
    for (uint64_t at = extent.first; at < extent.end; at = part.wanted.end) {
        first_span(key, (sk_extent){at, extent.end}, &part);
        put_span(cache, key, &part, (const char *)bytes + (at - extent.first));
    }
}

/* ---- Opening ---- */

static int is_segment(const struct dirent *entry) {
    const char *name = entry->d_name;
    return strspn(name, "0123456789abcdef") == 32 && strstr(name, ".blocks") && strlen(name) < NAME_SIZE;
}

static int compare_use(const void *a, const void *b) {
    time_t first = (*(segment *const *)a)->used;
    time_t second = (*(segment *const *)b)->used;
    return (first > second) - (first < second);
}

static bool read_index(sk_cache *cache, sk_error *error) {
    struct dirent **files;
    int count = scandir(cache->path, &files, is_segment, NULL);
    if (count < 0)
        return sk_fail_system(error, "cannot list the cache in %s", cache->path);
    segment **entries = sk_allocate(((size_t)count + 1) * sizeof *entries);
    size_t found = 0;
    for (int i = 0; i < count; i++) {
        account(cache, files[i]->d_name);
        entries[found] = find(cache, files[i]->d_name);
        found += entries[found] != NULL;
        free(files[i]);
    }
    qsort(entries, found, sizeof *entries, compare_use);
    TAILQ_INIT(&cache->by_use);
    for (size_t i = 0; i < found; i++)
        TAILQ_INSERT_TAIL(&cache->by_use, entries[i], siblings);
    free(entries);
    free(files);
    return true;
}

static uint64_t default_limit(const sk_cache *cache) {
    struct statvfs disk;
    uint64_t room = fstatvfs(cache->folder, &disk) == 0 ? disk.f_bavail * disk.f_frsize + cache->bytes : 0;
    return SK_MAX(SK_MIN(DEFAULT_LIMIT, room / 4), SK_CACHE_LEAST_SIZE);
}

static bool claim_folder(sk_cache *cache, sk_error *error) {
    if (!sk_folder_create(cache->path, 0700, error))
        return false;
    cache->folder = open(cache->path, O_RDONLY | O_CLOEXEC);
    if (cache->folder < 0 || access(cache->path, W_OK) != 0)
        return sk_fail_system(error, "cannot keep a cache in %s", cache->path);
    return flock(cache->folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           sk_fail(error, SK_STATE_IO, "the cache in %s is in use by another worker of this name",
                   cache->path);
}

sk_cache *sk_cache_open(const char *folder, uint64_t limit, sk_error *error) {
    if (limit && limit < SK_CACHE_LEAST_SIZE) {
        sk_fail(error, SK_STATE_BAD_VALUE, "--cache-size must be at least %s, not %s",
                sk_format_size(SK_CACHE_LEAST_SIZE).text, sk_format_size(limit).text);
        return NULL;
    }
    sk_cache *cache = sk_allocate(sizeof *cache);
    *cache = (sk_cache){sk_copy_text(folder), .folder = -1};
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->by_use);
    if (!claim_folder(cache, error) || !read_index(cache, error)) {
        sk_cache_close(cache);
        return NULL;
    }
    cache->limit = limit ? limit : default_limit(cache);
    evict_down_to(cache, cache->limit);
    return cache;
}

void sk_cache_close(sk_cache *cache) {
    if (cache == NULL)
        return;
    tdestroy(cache->by_name, free);
    if (cache->folder >= 0)
        close(cache->folder);
    pthread_mutex_destroy(&cache->lock);
    free(cache->path);
    free(cache);
}

uint64_t sk_cache_limit(const sk_cache *cache) {
    return cache->limit;
}

bool sk_cache_is_keeping(const sk_cache *cache) {
    return !cache->failing;
}
