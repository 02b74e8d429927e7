/* Whether a file can be read, which depends on what it means that several workers hold its path. */
#ifndef SKEIN_CATALOG_MODEL_VERDICT_H
#define SKEIN_CATALOG_MODEL_VERDICT_H

#include "coordinator/catalog/model/file.h"

typedef enum {
    SK_PLACEMENT_AUTO,
    SK_PLACEMENT_SHARED,
    SK_PLACEMENT_SHARDED,
} sk_placement;

typedef struct {
    const char *table; /* NULL for all that have no rule of their own */
    sk_placement placement;
} sk_placement_rule;
typedef SK_LIST(sk_placement_rule) sk_placement_rules;

/* From the values of --placement. */
bool sk_placement_rules_parse(sk_arena *arena, sk_texts options, sk_placement_rules *rules,
                              sk_error *error) SK_CHECKED;
sk_placement sk_placement_of(sk_placement_rules rules, const char *table);

typedef enum {
    SK_VERDICT_READY,
    SK_VERDICT_GIVEN_UP, /* by FORGET or ACCEPT WORKER, or ignored: it has no rows, and is no fault */
    /* A worker has yet to read it. */
    SK_VERDICT_UNDESCRIBED,
    SK_VERDICT_UNCOMPARED,
    /* Its table cannot be queried. */
    SK_VERDICT_MISSING,
    SK_VERDICT_UNREACHABLE,
    SK_VERDICT_UNREADABLE,
    SK_VERDICT_DIFFERENT,
    SK_VERDICT_READ_DIFFERENTLY,
} sk_verdict_kind;

typedef struct {
    sk_verdict_kind kind;
    const sk_copy *copy;  /* the one at fault */
    const sk_copy *other; /* the one that it was compared with */
} sk_verdict;

sk_verdict sk_file_judge(const sk_file *file, sk_placement placement);
bool sk_verdict_is_pending(sk_verdict verdict);

/* What is read once: some copies of a file, of which the first one's description serves for all. */
typedef struct {
    const sk_copy *copies;
    size_t count;
    const sk_holder *only; /* NULL, or the one holder that reads it */
} sk_shard;

/* Steps through the shards of a file that is ready, from a shard of all zeroes. False after the last. */
bool sk_file_next_shard(const sk_file *file, sk_placement placement, sk_shard *shard);

#endif
