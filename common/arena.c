#include "skein/arena.h"

#include "skein/log.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CHUNK = 4 << 10,
    LARGEST_CHUNK = 256 << 10
};

typedef struct chunk {
    struct chunk *previous;
    alignas(max_align_t) char bytes[];
} chunk;

struct sk_arena {
    chunk *last;
    char *free;
    size_t room;
    size_t next_size;
};

static void *must_exist(void *memory) {
    if (memory == NULL) {
        sk_log(SK_LOG_ERROR, 0, "out of memory");
        abort();
    }
    return memory;
}

void *sk_allocate(size_t size) {
    return must_exist(calloc(1, SK_MAX(size, 1)));
}

void *sk_reallocate(void *memory, size_t size) {
    return must_exist(realloc(memory, SK_MAX(size, 1)));
}

char *sk_copy_text(const char *text) {
    return text == NULL ? NULL : must_exist(strdup(text));
}

static SK_PRINTF(1, 0) char *format_list(const char *format, va_list arguments) {
    char *text;
    return must_exist(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *sk_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

sk_arena *sk_arena_create(void) {
    sk_arena *arena = sk_allocate(sizeof *arena);
    arena->next_size = FIRST_CHUNK;
    return arena;
}

void sk_arena_destroy(sk_arena *arena) {
    if (arena == NULL)
        return;
    while (arena->last != NULL) {
        chunk *previous = arena->last->previous;
        free(arena->last);
        arena->last = previous;
    }
    free(arena);
}

static char *add_chunk(sk_arena *arena, size_t size) {
    chunk *added = sk_allocate(sizeof *added + size);
    added->previous = arena->last;
    arena->last = added;
    return added->bytes;
}

void *sk_arena_allocate(sk_arena *arena, size_t size) {
    const size_t alignment = alignof(max_align_t);
    size = (SK_MAX(size, 1) + alignment - 1) & ~(alignment - 1);
    if (size > arena->room) {
        /* A large request gets a chunk to itself, so that the current one is not wasted. */
        if (size > arena->next_size / 4)
            return add_chunk(arena, size);
        arena->free = add_chunk(arena, arena->next_size);
        arena->room = arena->next_size;
        arena->next_size = SK_MIN(arena->next_size * 2, (size_t)LARGEST_CHUNK);
    }
    void *memory = arena->free;
    arena->free += size;
    arena->room -= size;
    return memory;
}

void *sk_arena_copy(sk_arena *arena, const void *bytes, size_t size) {
    void *copy = sk_arena_allocate(arena, size);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

char *sk_arena_text(sk_arena *arena, const char *text) {
    return text == NULL ? NULL : sk_arena_text_n(arena, text, strlen(text));
}

char *sk_arena_text_n(sk_arena *arena, const char *text, size_t length) {
    char *copy = sk_arena_allocate(arena, length + 1);
    return length == 0 ? copy : memcpy(copy, text, length);
}

char *sk_arena_format(sk_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    char *copy = sk_arena_text(arena, text);
    free(text);
    return copy;
}

void *sk_arena_grow(sk_arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = SK_MAX(count * 2, 4);
    void *grown = sk_arena_allocate(arena, *capacity * item_size);
    return count == 0 ? grown : memcpy(grown, items, count * item_size);
}

bool sk_numbers_contain(sk_numbers numbers, uint32_t number) {
    for (size_t i = 0; i < numbers.count; i++)
        if (numbers.items[i] == number)
            return true;
    return false;
}

void sk_numbers_add(sk_arena *arena, sk_numbers *numbers, uint32_t number) {
    if (!sk_numbers_contain(*numbers, number))
        SK_PUSH(arena, *numbers, number);
}
