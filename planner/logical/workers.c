#include "planner/logical/workers.h"

enum {
    WORD_BITS = 64
};

sk_workers sk_workers_none(sk_arena *arena, size_t size) {
    size_t words = (size + WORD_BITS - 1) / WORD_BITS;
    return (sk_workers){SK_NEW_ARRAY(arena, uint64_t, words), words};
}

void sk_workers_add(sk_workers set, uint32_t worker) {
    set.words[worker / WORD_BITS] |= UINT64_C(1) << (worker % WORD_BITS);
}

bool sk_workers_has(sk_workers set, uint32_t worker) {
    return (set.words[worker / WORD_BITS] >> (worker % WORD_BITS) & 1U) != 0;
}

size_t sk_workers_count(sk_workers set) {
    size_t count = 0;
    for (size_t i = 0; i < set.word_count; i++)
        count += (size_t)__builtin_popcountll(set.words[i]);
    return count;
}

sk_numbers sk_workers_list(sk_arena *arena, sk_workers set) {
    sk_numbers list = {0};
    for (size_t i = 0; i < set.word_count; i++)
        for (uint64_t word = set.words[i]; word != 0; word &= word - 1)
            SK_PUSH(arena, list, (uint32_t)(i * WORD_BITS) + (uint32_t)__builtin_ctzll(word));
    return list;
}

sk_workers sk_workers_both(sk_arena *arena, sk_workers left, sk_workers right) {
    sk_workers both = sk_workers_none(arena, left.word_count * WORD_BITS);
    for (size_t i = 0; i < both.word_count; i++)
        both.words[i] = left.words[i] & right.words[i];
    return both;
}

sk_workers sk_workers_either(sk_arena *arena, sk_workers left, sk_workers right) {
    sk_workers either = sk_workers_none(arena, left.word_count * WORD_BITS);
    for (size_t i = 0; i < either.word_count; i++)
        either.words[i] = left.words[i] | right.words[i];
    return either;
}

bool sk_workers_cover(sk_workers set, sk_workers subset) {
    for (size_t i = 0; i < set.word_count; i++)
        if ((subset.words[i] & ~set.words[i]) != 0)
            return false;
    return true;
}

bool sk_workers_meet(sk_workers left, sk_workers right) {
    for (size_t i = 0; i < left.word_count; i++)
        if ((left.words[i] & right.words[i]) != 0)
            return true;
    return false;
}
