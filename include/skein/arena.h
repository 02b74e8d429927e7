/* Memory. Allocation never returns NULL: a process that cannot get a few bytes logs that and stops. */
#ifndef SKEIN_ARENA_H
#define SKEIN_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SK_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define SK_CHECKED __attribute__((warn_unused_result))
#define SK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SK_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Heap memory, released with free(). sk_allocate zeroes it; sk_copy_text keeps NULL. */
void *sk_allocate(size_t size);
void *sk_reallocate(void *memory, size_t size);
char *sk_copy_text(const char *text);
char *sk_format(const char *format, ...) SK_PRINTF(1, 2);

/* An arena hands out zeroed memory and frees all of it at once. One thread uses it at a time. */
typedef struct sk_arena sk_arena;

sk_arena *sk_arena_create(void);
void sk_arena_destroy(sk_arena *arena);
void *sk_arena_allocate(sk_arena *arena, size_t size);
void *sk_arena_copy(sk_arena *arena, const void *bytes, size_t size);
char *sk_arena_text(sk_arena *arena, const char *text); /* keeps NULL */
char *sk_arena_text_n(sk_arena *arena, const char *text, size_t length);
char *sk_arena_format(sk_arena *arena, const char *format, ...) SK_PRINTF(2, 3);

#define SK_NEW(arena, type) ((type *)sk_arena_allocate(arena, sizeof(type)))
#define SK_NEW_ARRAY(arena, type, count) ((type *)sk_arena_allocate(arena, sizeof(type) * (count)))

/*
 * A list that grows in an arena; all zeroes is the empty list. A list may be copied by value and both copies
 * read, but only one of them may grow afterwards: take SK_CLONE for a copy to change.
 */
#define SK_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count;                                                                                        \
        size_t capacity;                                                                                     \
    }

/* Returns `items`, or a larger copy, with room for one more. For SK_PUSH. */
void *sk_arena_grow(sk_arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

#define SK_PUSH(arena, list, ...)                                                                            \
    do {                                                                                                     \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                                     \
        (list).items = sk_arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof pushed_);   \
        (list).items[(list).count++] = pushed_;                                                              \
    } while (0)

#define SK_CLONE(arena, list)                                                                                \
    ((__typeof__(list)){sk_arena_copy(arena, (list).items, (list).count * sizeof *(list).items),             \
                        (list).count, (list).count})

/* Loops with `item` pointing at each element. The list must not grow meanwhile. */
#define SK_EACH(item, list)                                                                                  \
    for (__typeof__(*(list).items) *item = (list).items; /* NOLINT(bugprone-macro-parentheses) */            \
         (item) != NULL && (item) != (list).items + (list).count; (item)++)

typedef SK_LIST(const char *) sk_texts;
typedef SK_LIST(uint32_t) sk_numbers;
typedef SK_LIST(uint64_t) sk_counts;

typedef struct {
    const uint8_t *data;
    size_t size;
} sk_bytes;

bool sk_numbers_contain(sk_numbers numbers, uint32_t number);
/* Appends the number unless it is there. */
void sk_numbers_add(sk_arena *arena, sk_numbers *numbers, uint32_t number);

#endif
