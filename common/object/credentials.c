#include "common/object/credentials.h"

#include "skein/log.h"
#include "skein/units.h"

#include <pthread.h>
#include <string.h>

#define SECOND INT64_C(1000000)
/* Keys are renewed this long before they expire, or halfway through a shorter life. */
#define MARGIN (300 * SECOND)
/* Keys that do not expire are looked for again this often, since their file may have been rewritten. */
#define RECHECK (300 * SECOND)
/* A failed search is not repeated sooner. */
#define PAUSE (2 * SECOND)

static struct {
    pthread_mutex_t renewing; /* held by the one thread that asks the providers */
    pthread_mutex_t lock;     /* for the rest */
    sk_arena *arena;
    sk_aws_keys keys;
    uint64_t generation;
    bool refused;
    int64_t renew_at;
    sk_error failure; /* of the last search */
} current = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static int64_t now(void) {
    return (int64_t)sk_epoch_microseconds();
}

static bool are_usable(void) {
    return current.arena && !current.refused && (!current.keys.expires || now() < current.keys.expires);
}

static bool are_due(bool *usable) {
    pthread_mutex_lock(&current.lock);
    bool due = now() >= current.renew_at;
    *usable = are_usable();
    pthread_mutex_unlock(&current.lock);
    return due;
}

static void renew(void) {
    sk_arena *arena = sk_arena_create();
    sk_aws_keys keys;
    sk_error error = {0};
    bool found = sk_aws_keys_find(arena, &keys, &error);
    if (found && keys.expires && keys.expires <= now())
        found = sk_fail(&error, SK_STATE_FORBIDDEN, "the credentials from %s have expired", keys.origin);

    pthread_mutex_lock(&current.lock);
    if (found && !keys.access_key && current.keys.access_key)
        found = sk_fail(&error, SK_STATE_FORBIDDEN, "%s no longer gives credentials", current.keys.origin);
    if (found) {
        sk_arena *old = current.arena;
        current.arena = arena;
        arena = old;
        current.keys = keys;
        current.generation++;
        current.refused = false;
        current.failure.kind = SK_ERROR_NONE;
        current.renew_at =
            keys.expires ? keys.expires - SK_MIN(MARGIN, (keys.expires - now()) / 2) : now() + RECHECK;
    } else {
        current.failure = error;
        /* A search that its caller abandoned says nothing about the providers. */
        current.renew_at = strcmp(error.sqlstate, SK_STATE_CANCELLED) == 0 ? 0 : now() + PAUSE;
        if (are_usable())
            sk_log(SK_LOG_WARNING, 0, "cannot renew the store's credentials yet: %s", error.message);
    }
    pthread_mutex_unlock(&current.lock);
    sk_arena_destroy(arena);
}

bool sk_aws_keys_get(sk_arena *arena, sk_aws_keys *keys, uint64_t *generation, sk_error *error) {
    /* While the old keys serve, only the thread that renews them waits. */
    bool usable;
    if (are_due(&usable) && (usable ? pthread_mutex_trylock : pthread_mutex_lock)(&current.renewing) == 0) {
        if (are_due(&usable))
            renew();
        pthread_mutex_unlock(&current.renewing);
    }
    pthread_mutex_lock(&current.lock);
    /* Keys that were refused only a moment ago are as good an answer as any, unless a search has failed. */
    usable = are_usable() || (current.arena && current.failure.kind == SK_ERROR_NONE);
    if (usable)
        *keys = (sk_aws_keys){sk_arena_text(arena, current.keys.origin),
                              sk_arena_text(arena, current.keys.access_key),
                              sk_arena_text(arena, current.keys.secret_key),
                              sk_arena_text(arena, current.keys.session_token), current.keys.expires};
    else
        *error = current.failure;
    *generation = current.generation;
    pthread_mutex_unlock(&current.lock);
    return usable;
}

void sk_aws_keys_refused(uint64_t generation) {
    pthread_mutex_lock(&current.lock);
    if (generation == current.generation && !current.refused) {
        /* Finding that there are no keys takes a while, and a public bucket refuses much in the ordinary way.
         */
        current.refused = current.keys.access_key != NULL;
        current.renew_at = current.refused ? 0 : SK_MIN(current.renew_at, now() + 5 * PAUSE);
    }
    pthread_mutex_unlock(&current.lock);
}
