/* What it means that several workers hold one path. */
#include "coordinator/catalog/draft.h"

#include <string.h>

static const char *const mode_names[] = {"auto", "shared", "sharded"};

bool sk_placement_rules_parse(sk_arena *arena, sk_texts options, sk_placement_rules *rules, sk_error *error) {
    SK_EACH (option, options) {
        const char *equals = strrchr(*option, '=');
        size_t mode = 0;
        while (mode < SK_COUNT(mode_names) && strcmp(mode_names[mode], equals ? equals + 1 : *option) != 0)
            mode++;
        if (mode == SK_COUNT(mode_names) || equals == *option)
            return sk_fail(error, SK_STATE_BAD_VALUE,
                           "--placement \"%s\" is not [TABLE=]auto, shared or sharded", *option);
        const char *table = equals ? sk_arena_text_n(arena, *option, (size_t)(equals - *option)) : NULL;
        SK_PUSH(arena, *rules, (sk_placement_rule){table, (sk_placement_mode)mode});
    }
    return true;
}

typedef struct {
    const sk_holding *items;
    size_t count;
} namesakes;

static bool same_member(const sk_holding *a, const sk_holding *b, const char *key) {
    const json_t *first = json_object_get(a->part, key);
    const json_t *second = json_object_get(b->part, key);
    return first == second || json_equal(first, second);
}

/* One digest serves all who hold the very same file. */
static const char *digest_of(namesakes all, const sk_holding *holding) {
    const char *digest = sk_member_text(holding->part, "digest");
    for (size_t i = 0; !digest && i < all.count; i++)
        if (same_member(&all.items[i], holding, "identity"))
            digest = sk_member_text(all.items[i].part, "digest");
    return digest;
}

static bool is_first_to_ask(const sk_draft *draft, namesakes all, const sk_holding *holding) {
    for (const sk_holding *other = all.items; other != holding; other++)
        if (draft->shares.items[other->worker].current && same_member(other, holding, "identity"))
            return false;
    return true;
}

/* A difference may only be that one worker has seen a change before another, so all are to look again. */
static void raise_doubt(sk_draft *draft, namesakes all, bool needs_digests) {
    json_t *doubts = draft->census->doubts;
    SK_EACH (holding, all) {
        const sk_share *share = &draft->shares.items[holding->worker];
        if (!share->current)
            continue;
        if (!json_object_get(doubts, share->worker))
            json_object_set_new(doubts, share->worker, json_array());
        if (needs_digests && !digest_of(all, holding) && is_first_to_ask(draft, all, holding))
            json_array_append_new(json_object_get(doubts, share->worker), json_string(holding->key));
    }
}

static void fail_to_match(sk_draft *draft, const sk_holding *a, const sk_holding *b, bool known,
                          sk_placement_mode mode) {
    const char *workers[] = {draft->shares.items[a->worker].worker, draft->shares.items[b->worker].worker};
    const char *table = draft->table.name;
    if (!known)
        sk_draft_fail(
            draft,
            "\"%s\" is on both %s and %s, and the two cannot be compared until both workers are up and can "
            "read it",
            a->key, workers[0], workers[1]);
    else if (mode == SK_PLACEMENT_SHARED)
        sk_draft_fail(draft,
                      "\"%s\" differs between %s and %s, but --placement shared says that they are copies",
                      a->key, workers[0], workers[1]);
    else
        sk_draft_fail(
            draft,
            "\"%s\" differs between %s and %s; if one is a stale copy, update it, and if they are shards, "
            "start the coordinator with --placement %s=sharded",
            a->key, workers[0], workers[1], table);
}

static void compare_files(sk_draft *draft, namesakes all, sk_placement_mode mode) {
    const sk_holding *first = all.items;
    const sk_holding *unknown = NULL;
    for (const sk_holding *other = first + 1; other != all.items + all.count; other++) {
        if (same_member(first, other, "identity"))
            continue;
        bool same_size = same_member(first, other, "size");
        const char *digests[] = {digest_of(all, first), digest_of(all, other)};
        if (same_size && (!digests[0] || !digests[1])) {
            unknown = other;
        } else if (!same_size || strcmp(digests[0], digests[1]) != 0) {
            raise_doubt(draft, all, false);
            fail_to_match(draft, first, other, true, mode);
            return;
        }
    }
    if (unknown) {
        raise_doubt(draft, all, true);
        fail_to_match(draft, first, unknown, false, mode);
    }
}

/* One locator serves all copies, so their workers must agree on how to read them. */
static void compare_readings(sk_draft *draft, namesakes all) {
    static const char *const members[] = {"shape", "detail"};
    SK_EACH (other, all) {
        for (size_t i = 0; i < SK_COUNT(members); i++) {
            if (same_member(all.items, other, members[i]))
                continue;
            raise_doubt(draft, all, false);
            sk_draft_fail(draft, "%s is read differently on %s; give both the same _options.json",
                          sk_draft_mention(draft, all.items->part, all.items->worker),
                          draft->shares.items[other->worker].worker);
            return;
        }
    }
}

/* A standby or a restored copy has its original's identity, but perhaps not its rows. */
static void compare_servers(sk_draft *draft, namesakes all) {
    const sk_holding *first = NULL;
    SK_EACH (other, all) {
        if (!draft->shares.items[other->worker].current)
            continue;
        first = first ? first : other;
        if (!same_member(first, other, "server")) {
            raise_doubt(draft, all, false);
            sk_draft_fail(draft, "%s is a standby or a copy of %s; point both workers at one server",
                          sk_draft_mention(draft, other->part, other->worker),
                          sk_draft_mention(draft, first->part, first->worker));
            return;
        }
    }
}

static void add_stamp(json_t *stamps, json_t *stamp) {
    for (size_t i = 0; i < json_array_size(stamps); i++)
        if (json_equal(json_array_get(stamps, i), stamp))
            return;
    json_array_append(stamps, stamp);
}

static void add_part(sk_draft *draft, namesakes all) {
    /* Reports of a live database differ with their age, and a connected worker's is the newest. */
    const sk_holding *chosen = all.items;
    sk_replicas part = {.stamps = chosen->is_file ? json_array() : NULL};
    SK_EACH (holding, all) {
        if (!draft->shares.items[chosen->worker].current)
            chosen = holding;
        if (part.workers.count == 0 || part.workers.items[part.workers.count - 1] != holding->worker)
            SK_PUSH(draft->census->arena, part.workers, holding->worker);
        if (part.stamps)
            add_stamp(part.stamps, json_object_get(holding->part, "stamp"));
    }
    part.part = chosen->part;
    part.columns = chosen->columns;
    SK_PUSH(draft->scratch, draft->parts, part);
}

void sk_draft_add_replicas(sk_draft *draft, const sk_holding *holdings, size_t count,
                           sk_placement_mode mode) {
    namesakes all = {holdings, count};
    bool readable = true;
    SK_EACH (holding, all) {
        const char *problem = sk_member_text(holding->part, "problem");
        if (problem)
            sk_draft_fail(draft, "cannot read %s: %s",
                          sk_draft_mention(draft, holding->part, holding->worker), problem);
        readable &= problem == NULL;
    }
    if (!readable) {
        if (count > 1)
            raise_doubt(draft, all, false);
    } else if (holdings->is_file && mode == SK_PLACEMENT_SHARDED) {
        SK_EACH (holding, all)
            add_part(draft, (namesakes){holding, 1});
    } else {
        if (holdings->is_file) {
            compare_files(draft, all, mode);
            compare_readings(draft, all);
        } else {
            compare_servers(draft, all);
        }
        add_part(draft, all);
    }
}
