#include "common/object/grants.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct kept_grant {
    LIST_ENTRY(kept_grant) siblings;
    sk_arena *arena;
    sk_grant grant;
    sk_s3_url folder; /* its key has no slash at the end */
    uint64_t version;
} kept_grant;

static struct {
    pthread_mutex_t lock;
    LIST_HEAD(, kept_grant) all;
    uint64_t version;
} grants = {PTHREAD_MUTEX_INITIALIZER};

static sk_grant copy_grant(sk_arena *arena, const sk_grant *grant) {
    return (sk_grant){
        sk_arena_text(arena, grant->prefix),     sk_arena_text(arena, grant->access_key),
        sk_arena_text(arena, grant->secret_key), sk_arena_text(arena, grant->session_token),
        sk_arena_text(arena, grant->endpoint),   sk_arena_text(arena, grant->region),
        sk_arena_text(arena, grant->addressing),
    };
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_terms(const sk_grant *a, const sk_grant *b) {
    return same_text(a->access_key, b->access_key) && same_text(a->secret_key, b->secret_key) &&
           same_text(a->session_token, b->session_token) && same_text(a->endpoint, b->endpoint) &&
           same_text(a->region, b->region) && same_text(a->addressing, b->addressing);
}

void sk_object_grant(const sk_grant *grant) {
    sk_arena *arena = sk_arena_create();
    kept_grant *made = SK_NEW(arena, kept_grant);
    *made = (kept_grant){.arena = arena, .grant = copy_grant(arena, grant)};
    char *folder = sk_arena_text(arena, grant->prefix);
    for (size_t length = strlen(folder); length > 0 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    sk_error ignored;
    if (!sk_s3_url_parse(folder, &made->folder, &ignored)) {
        sk_arena_destroy(arena); /* it can cover no object of a store */
        return;
    }
    pthread_mutex_lock(&grants.lock);
    kept_grant *old;
    LIST_FOREACH (old, &grants.all, siblings)
        if (strcmp(old->folder.bucket, made->folder.bucket) == 0 &&
            strcmp(old->folder.key, made->folder.key) == 0)
            break;
    made->version = old && same_terms(&old->grant, grant) ? old->version : ++grants.version;
    LIST_INSERT_HEAD(&grants.all, made, siblings);
    if (old) {
        LIST_REMOVE(old, siblings);
        sk_arena_destroy(old->arena);
    }
    pthread_mutex_unlock(&grants.lock);
}

sk_grants sk_object_grants_since(sk_arena *arena, uint64_t *version) {
    sk_grants newer = {0};
    const kept_grant *kept;
    pthread_mutex_lock(&grants.lock);
    if (*version != grants.version)
        LIST_FOREACH (kept, &grants.all, siblings)
            if (kept->version > *version)
                SK_PUSH(arena, newer, copy_grant(arena, &kept->grant));
    *version = grants.version;
    pthread_mutex_unlock(&grants.lock);
    return newer;
}

static bool covers(const sk_s3_url *folder, const char *bucket, const char *key) {
    size_t length = strlen(folder->key);
    return strcmp(folder->bucket, bucket) == 0 && strncmp(folder->key, key, length) == 0 &&
           (length == 0 || key[length] == '/' || key[length] == '\0');
}

sk_grant sk_grant_covering(sk_arena *arena, const char *bucket, const char *key) {
    const kept_grant *best = NULL;
    const kept_grant *kept;
    pthread_mutex_lock(&grants.lock);
    LIST_FOREACH (kept, &grants.all, siblings)
        if (covers(&kept->folder, bucket, key) &&
            (!best || strlen(kept->folder.key) > strlen(best->folder.key)))
            best = kept;
    sk_grant grant = best ? copy_grant(arena, &best->grant) : (sk_grant){0};
    pthread_mutex_unlock(&grants.lock);
    return grant;
}
