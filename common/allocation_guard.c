/*
 * DuckDB allocates through C++'s operator new and through its own copy of jemalloc, and finds both by name
 * when it is loaded. The program's definitions come first, so these see each request and pass it on.
 */
#include "skein/allocation_guard.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <sys/types.h>

enum {
    BYTES_BETWEEN_QUESTIONS = 1 << 20,
    KEPT_MILLISECONDS = 20000 /* DuckDB's own choice is one second */
};

static _Thread_local const sk_allocation_guard *current;
static _Thread_local size_t unasked_bytes;

void sk_guard_allocations(const sk_allocation_guard *guard) {
    current = guard;
}

static void throw_bad_alloc(void) {
    void (*throw_it)(void) = dlsym(RTLD_DEFAULT, "_ZSt17__throw_bad_allocv");
    if (throw_it != NULL)
        throw_it();
}

/* C++'s `throw int`, which passes every handler of std::exception. */
static void throw_integer(void) {
    void *(*allocate)(size_t) = dlsym(RTLD_DEFAULT, "__cxa_allocate_exception");
    void (*throw_it)(void *, void *, void *) = dlsym(RTLD_DEFAULT, "__cxa_throw");
    void *type = dlsym(RTLD_DEFAULT, "_ZTIi");
    if (allocate != NULL && throw_it != NULL && type != NULL)
        throw_it(allocate(sizeof(int)), type, NULL);
}

/*
 * An exception would end the process inside a destructor. Since the question goes by bytes, it falls on the
 * code that is using the memory up, and the unwinding has a megabyte to itself.
 */
static void ask(size_t size) {
    unasked_bytes = 0;
    sk_allocation_verdict verdict =
        current != NULL ? current->judge(current->context, size) : SK_ALLOCATION_ALLOWED;
    if (verdict == SK_ALLOCATION_REFUSED)
        throw_bad_alloc();
    if (verdict == SK_ALLOCATION_ABANDONED)
        throw_integer();
}

static inline void *admit(size_t size, void *_Atomic *original, const char *name) {
    unasked_bytes += size;
    if (unasked_bytes >= BYTES_BETWEEN_QUESTIONS)
        ask(size);
    void *function = atomic_load_explicit(original, memory_order_relaxed);
    if (function == NULL)
        *original = function = dlsym(RTLD_NEXT, name);
    return function;
}

/* Weak, because a sanitizer that is linked in may bring its own. */
#define GUARDED(function, symbol)                                                                            \
    void *function(size_t size) __asm__(symbol) __attribute__((weak));                                       \
    void *function(size_t size) {                                                                            \
        static void *_Atomic original;                                                                       \
        return ((void *(*)(size_t))admit(size, &original, symbol))(size);                                    \
    }

GUARDED(sk_guarded_new, "_Znwm")
GUARDED(sk_guarded_new_array, "_Znam")
GUARDED(sk_guarded_jemalloc, "duckdb_je_malloc")

/* Not every build of DuckDB has jemalloc. */
static void control_jemalloc(const char *name, void *value, size_t size) {
    int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "duckdb_je_mallctl");
    if (control != NULL)
        control(name, NULL, NULL, value, size);
}

void sk_keep_free_pages(void) {
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    /* The first arena exists already, and the others take the default. */
    ssize_t milliseconds = KEPT_MILLISECONDS;
    control_jemalloc("arena.0.dirty_decay_ms", &milliseconds, sizeof milliseconds);
    control_jemalloc("arenas.dirty_decay_ms", &milliseconds, sizeof milliseconds);
}

void sk_release_free_pages(void) {
    control_jemalloc("thread.tcache.flush", NULL, 0);
    control_jemalloc("arena.4096.purge", NULL, 0); /* 4096 stands for all arenas */
    malloc_trim(0);
}
