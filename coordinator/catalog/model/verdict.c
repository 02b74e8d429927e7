#include "coordinator/catalog/model/verdict.h"

#include <string.h>
#include <strings.h>

static const char *const placement_names[] = {"auto", "shared", "sharded"};

bool sk_placement_rules_parse(sk_arena *arena, sk_texts options, sk_placement_rules *rules, sk_error *error) {
    SK_EACH (option, options) {
        const char *equals = strrchr(*option, '=');
        size_t mode = 0;
        while (mode < SK_COUNT(placement_names) &&
               strcmp(placement_names[mode], equals ? equals + 1 : *option) != 0)
            mode++;
        if (mode == SK_COUNT(placement_names) || equals == *option)
            return sk_fail(error, SK_STATE_BAD_VALUE,
                           "--placement \"%s\" is not [TABLE=]auto, shared or sharded", *option);
        const char *table = equals ? sk_arena_text_n(arena, *option, (size_t)(equals - *option)) : NULL;
        SK_PUSH(arena, *rules, (sk_placement_rule){table, (sk_placement)mode});
    }
    return true;
}

sk_placement sk_placement_of(sk_placement_rules rules, const char *table) {
    const sk_placement_rule *chosen = NULL;
    SK_EACH (rule, rules)
        if (rule->table ? strcasecmp(rule->table, table) == 0 : !chosen || !chosen->table)
            chosen = rule;
    return chosen ? chosen->placement : SK_PLACEMENT_AUTO;
}

static bool is_sharded(const sk_file *file, sk_placement placement) {
    return placement == SK_PLACEMENT_SHARDED && file->kind != SK_FILE_WRITTEN;
}

static bool is_present(const sk_copy *copy) {
    return sk_copy_first_holder(copy, SK_HOLDER_PRESENT) != NULL;
}

static bool differs(const sk_file *file, const sk_copy *a, const sk_copy *b) {
    if (file->kind == SK_FILE_DATABASE)
        return strcmp(a->stamp, b->stamp) != 0;
    return a->size != b->size || (a->digest && b->digest && strcmp(a->digest, b->digest) != 0);
}

static bool is_ignored(const sk_file *file) {
    SK_EACH (copy, file->copies)
        if (!copy->description || !copy->description->ignored)
            return false;
    return true;
}

static sk_verdict judge_content(const sk_file *file, bool sharded) {
    const sk_copy *first = file->copies.items;
    SK_EACH (copy, file->copies)
        if (copy->description && copy->description->problem)
            return (sk_verdict){SK_VERDICT_UNREADABLE, copy};
    SK_EACH (copy, file->copies)
        if (!copy->description)
            return (sk_verdict){SK_VERDICT_UNDESCRIBED, copy};
    SK_EACH (copy, file->copies)
        if (!sharded && differs(file, first, copy))
            return (sk_verdict){SK_VERDICT_DIFFERENT, copy, first};
    if (file->kind == SK_FILE_DATABASE) {
        /* Two copies on one server are two roles, which may see different rows. */
        SK_EACH (copy, file->copies)
            for (const sk_copy *other = first; other != copy; other++)
                if (sk_copies_have_one_content(other, copy))
                    return (sk_verdict){SK_VERDICT_READ_DIFFERENTLY, copy, other};
        return (sk_verdict){SK_VERDICT_READY};
    }
    SK_EACH (copy, file->copies)
        if (!sharded && !sk_copies_have_one_content(first, copy) && !(first->digest && copy->digest))
            return (sk_verdict){SK_VERDICT_UNCOMPARED, copy, first};
    SK_EACH (copy, file->copies)
        if (!sharded && !sk_descriptions_agree(first->description, copy->description))
            return (sk_verdict){SK_VERDICT_READ_DIFFERENTLY, copy, first};
    return (sk_verdict){SK_VERDICT_READY};
}

/* Whether every shard has a holder that still has it. */
static bool is_covered(const sk_file *file, bool sharded) {
    if (!sharded)
        return sk_file_first_holder(file, SK_HOLDER_PRESENT) != NULL;
    SK_EACH (copy, file->copies)
        if (!is_present(copy))
            return false;
    return file->kind == SK_FILE_DATABASE;
}

sk_verdict sk_file_judge(const sk_file *file, sk_placement placement) {
    const sk_copy *present = NULL;
    const sk_copy *missing = NULL;
    SK_EACH (copy, file->copies) {
        present = !present && is_present(copy) ? copy : present;
        missing = !missing && sk_copy_first_holder(copy, SK_HOLDER_MISSING) ? copy : missing;
    }
    if ((!present && !missing) || is_ignored(file))
        return (sk_verdict){SK_VERDICT_GIVEN_UP};
    if (file->kind == SK_FILE_UNREACHABLE)
        return (sk_verdict){present ? SK_VERDICT_UNREACHABLE : SK_VERDICT_MISSING,
                            present ? present : missing};
    bool sharded = is_sharded(file, placement);
    sk_verdict verdict =
        file->kind == SK_FILE_WRITTEN ? (sk_verdict){SK_VERDICT_READY} : judge_content(file, sharded);
    /* A replica stands in for a missing copy, but only if the two are known to be equal. */
    if (missing && (verdict.kind != SK_VERDICT_READY || !is_covered(file, sharded)))
        return (sk_verdict){SK_VERDICT_MISSING, missing};
    return verdict;
}

bool sk_verdict_is_pending(sk_verdict verdict) {
    return verdict.kind == SK_VERDICT_UNDESCRIBED || verdict.kind == SK_VERDICT_UNCOMPARED;
}

bool sk_file_next_shard(const sk_file *file, sk_placement placement, sk_shard *shard) {
    const sk_copy *copy = shard->copies;
    if (!is_sharded(file, placement)) {
        *shard = (sk_shard){file->copies.items, file->copies.count};
        return copy == NULL;
    }
    /* Each worker's file is a shard of its own, but each server is one shard for all who reach it. */
    if (shard->only && shard->only + 1 != copy->holders.items + copy->holders.count) {
        shard->only++;
        return true;
    }
    copy = copy ? copy + 1 : file->copies.items;
    if (copy == file->copies.items + file->copies.count)
        return false;
    *shard = (sk_shard){copy, 1, file->kind == SK_FILE_DATABASE ? NULL : copy->holders.items};
    return true;
}
