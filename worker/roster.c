#include "worker/roster.h"

#include "skein/compact.h"

enum {
    MOST_PARTITIONS = 1 << 20
};

void sk_roster_free(sk_roster *roster) {
    sk_arena_destroy(roster->arena);
    *roster = (sk_roster){0};
}

void sk_roster_set(sk_roster *roster, const sk_message *message) {
    sk_roster_free(roster);
    roster->arena = sk_arena_create();
    roster->message = sk_message_copy(roster->arena, message);
}

static bool expand(const sk_message *listed, sk_stretch stretch, sk_slices slices, sk_arena *arena,
                   sk_excerpts *excerpts) {
    size_t size = listed == NULL ? 0 : SK_MIN(listed->roster.names.count, listed->roster.addresses.count);
    if ((uint64_t)stretch.worker + stretch.count > size)
        return false;
    for (uint32_t i = 0; i < stretch.count; i++)
        SK_PUSH(arena, *excerpts,
                (sk_excerpt){
                    stretch.task + i, sk_arena_text(arena, listed->roster.names.items[stretch.worker + i]),
                    sk_arena_text(arena, listed->roster.addresses.items[stretch.worker + i]), slices});
    return true;
}

bool sk_roster_expand(const sk_roster *roster, sk_producer_list producers, sk_arena *arena,
                      sk_excerpts *excerpts, sk_error *error) {
    SK_EACH (each, producers) {
        sk_stretches stretches;
        bool valid = sk_stretches_unpack(each->stretches, arena, &stretches) &&
                     each->all_partitions <= MOST_PARTITIONS;
        sk_slices slices = each->all_partitions > 0 ? (sk_slices){0} : each->slices;
        for (uint32_t partition = 0; valid && partition < each->all_partitions; partition++)
            SK_PUSH(arena, slices, (sk_slice){partition, 0, SK_ALL_ROWS});
        SK_EACH (stretch, stretches)
            valid = valid && expand(roster->message, *stretch, slices, arena, excerpts);
        if (!valid)
            return sk_fail(error, SK_STATE_PROTOCOL,
                           "the coordinator named a producer that is not on its roster");
    }
    return true;
}
