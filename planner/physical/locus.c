#include "planner/physical/locus.h"

sk_locus sk_locus_whole(sk_workers workers) {
    return (sk_locus){.kind = SK_WHOLE, .workers = workers};
}

sk_locus sk_locus_scattered(sk_workers workers) {
    return (sk_locus){.kind = SK_SCATTERED, .workers = workers};
}

sk_locus sk_locus_partitioned(sk_arena *arena, sk_workers cluster, const sk_scheme *scheme,
                              sk_expressions keys) {
    sk_locus locus = {.kind = SK_PARTITIONED, .scheme = scheme};
    locus.workers = sk_workers_none(arena, cluster.word_count * 64);
    SK_EACH (owner, scheme->owners)
        sk_workers_add(locus.workers, *owner);
    SK_EACH (key, keys)
        SK_PUSH(arena, locus.keys, (sk_expressions){key, 1, 1});
    return locus;
}

sk_locus sk_locus_forget_keys(sk_locus locus) {
    return locus.kind == SK_PARTITIONED ? sk_locus_scattered(locus.workers) : locus;
}

static bool among(sk_expressions expressions, const sk_expression *wanted) {
    SK_EACH (expression, expressions)
        if (sk_expression_equal(*expression, wanted))
            return true;
    return false;
}

bool sk_locus_match(sk_arena *arena, sk_locus locus, sk_expressions candidates, sk_numbers *picked) {
    *picked = (sk_numbers){0};
    SK_EACH (part, locus.keys) {
        uint32_t index = 0;
        while (index < candidates.count && !among(*part, candidates.items[index]))
            index++;
        if (index == candidates.count)
            return false;
        SK_PUSH(arena, *picked, index);
    }
    return locus.kind == SK_PARTITIONED;
}

bool sk_locus_is(sk_locus locus, const sk_scheme *scheme, sk_expressions keys) {
    if (locus.kind != SK_PARTITIONED || locus.scheme != scheme || locus.keys.count != keys.count)
        return false;
    for (size_t i = 0; i < keys.count; i++)
        if (!among(locus.keys.items[i], keys.items[i]))
            return false;
    return true;
}

bool sk_locus_has_key(sk_locus locus, size_t part, const sk_expression *key) {
    return among(locus.keys.items[part], key);
}

sk_locus sk_locus_alias(sk_arena *arena, sk_locus locus, const sk_expression *known,
                        const sk_expression *alias) {
    for (size_t i = 0; i < locus.keys.count; i++) {
        if (!among(locus.keys.items[i], known) || among(locus.keys.items[i], alias))
            continue;
        locus.keys = SK_CLONE(arena, locus.keys);
        locus.keys.items[i] = SK_CLONE(arena, locus.keys.items[i]);
        SK_PUSH(arena, locus.keys.items[i], alias);
    }
    return locus;
}

typedef struct {
    sk_column_replacer rename;
    void *context;
    bool lost;
} renaming;

static const sk_expression *rename_or_lose(void *context, const sk_expression *column) {
    renaming *state = context;
    const sk_expression *renamed = state->rename(state->context, column);
    state->lost |= renamed == NULL;
    return renamed;
}

sk_locus sk_locus_rename(sk_arena *arena, sk_locus locus, sk_column_replacer rename, void *context) {
    locus.keys = SK_CLONE(arena, locus.keys);
    SK_EACH (part, locus.keys) {
        sk_expressions kept = {0};
        SK_EACH (key, *part) {
            renaming state = {rename, context, false};
            const sk_expression *renamed = sk_expression_replace(arena, *key, rename_or_lose, &state);
            if (!state.lost)
                SK_PUSH(arena, kept, renamed);
        }
        if (kept.count == 0)
            return sk_locus_forget_keys(locus);
        *part = kept;
    }
    return locus;
}
