#include "skein/identifier.h"

const char *sk_fold_name(sk_arena *arena, const char *name) {
    char *folded = sk_arena_text(arena, name);
    for (char *at = folded; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return folded;
}

/* Each name keeps the last number that was put after it, so that many equal names take linear time. */
const char *sk_unique_name(sk_arena *arena, json_t *taken, const char *stem) {
    const char *name = sk_arena_text(arena, stem);
    json_t *repeats = json_object_get(taken, sk_fold_name(arena, stem));
    while (json_object_get(taken, sk_fold_name(arena, name))) {
        json_integer_set(repeats, json_integer_value(repeats) + 1);
        name = sk_arena_format(arena, "%s_%lld", stem, json_integer_value(repeats));
    }
    json_object_set_new(taken, sk_fold_name(arena, name), json_integer(0));
    return name;
}
