#include "coordinator/postgres/syntax/memo.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Together these bound it at 32 MB. */
enum {
    SLOTS = 1024,
    LARGEST_ENTRY = 32 << 10
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char *key;
    char *text;
} slots[SLOTS];

const char *sk_memo_find(sk_arena *arena, const char *key) {
    size_t slot = XXH3_64bits(key, strlen(key)) % SLOTS;
    pthread_mutex_lock(&lock);
    const char *text = slots[slot].key != NULL && strcmp(slots[slot].key, key) == 0
                           ? sk_arena_text(arena, slots[slot].text)
                           : NULL;
    pthread_mutex_unlock(&lock);
    return text;
}

void sk_memo_store(const char *key, const char *text) {
    if (strlen(key) + strlen(text) > LARGEST_ENTRY)
        return;
    size_t slot = XXH3_64bits(key, strlen(key)) % SLOTS;
    pthread_mutex_lock(&lock);
    free(slots[slot].key);
    free(slots[slot].text);
    slots[slot].key = sk_copy_text(key);
    slots[slot].text = sk_copy_text(text);
    pthread_mutex_unlock(&lock);
}
