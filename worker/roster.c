#include "worker/roster.h"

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

bool sk_roster_expand(const sk_roster *roster, sk_producer_list producers, sk_arena *arena,
                      sk_excerpts *excerpts, sk_error *error) {
    const sk_message *listed = roster->message;
    size_t size = listed == NULL ? 0 : SK_MIN(listed->roster.names.count, listed->roster.addresses.count);
    SK_EACH (each, producers) {
        if ((uint64_t)each->worker + each->count > size || each->all_partitions > MOST_PARTITIONS)
            return sk_fail(error, SK_STATE_PROTOCOL,
                           "the coordinator named a producer that is not on its roster");
        sk_slices slices = each->all_partitions > 0 ? (sk_slices){0} : each->slices;
        for (uint32_t partition = 0; partition < each->all_partitions; partition++)
            SK_PUSH(arena, slices, (sk_slice){partition, 0, SK_ALL_ROWS});
        for (uint32_t i = 0; i < each->count; i++)
            SK_PUSH(arena, *excerpts,
                    (sk_excerpt){
                        each->task + i, sk_arena_text(arena, listed->roster.names.items[each->worker + i]),
                        sk_arena_text(arena, listed->roster.addresses.items[each->worker + i]), slices});
    }
    return true;
}
