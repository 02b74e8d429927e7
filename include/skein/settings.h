/* The skein.* settings of a session, and the time zone that travels with them. Copied by value. */
#ifndef SKEIN_SETTINGS_H
#define SKEIN_SETTINGS_H

#include "skein/buffer.h"
#include "skein/error.h"

enum {
    SK_JOIN_AUTO,
    SK_JOIN_BROADCAST,
    SK_JOIN_SHUFFLE
};
enum {
    SK_CTE_AUTO,
    SK_CTE_COLOCATED,
    SK_CTE_EXCHANGE,
    SK_CTE_INLINE
};
enum {
    SK_FALLBACK_ALLOW,
    SK_FALLBACK_ERROR
};
enum {
    SK_SCHEDULING_AUTO,
    SK_SCHEDULING_FIXED,
    SK_SCHEDULING_RESTLESS
};

typedef struct {
    uint64_t partitions;
    uint64_t join_strategy;
    uint64_t cte_mode;
    uint64_t fallback;
    uint64_t adaptive;
    uint64_t broadcast_threshold;
    uint64_t collect_distinct_counts;
    uint64_t distinct_counts_precision;
    uint64_t small_query_rows;
    uint64_t runtime_filters;
    uint64_t aligned_scans;
    uint64_t scheduling;
    uint64_t prefetch;
    uint64_t disabled_rules; /* a bit for each of the planner's rules */
    char time_zone[64];
} sk_settings;

sk_settings sk_settings_defaults(void);
/* `name` is the full name, such as skein.partitions, in any case. A NULL value resets the setting. */
bool sk_settings_set(sk_settings *settings, const char *name, const char *value, sk_error *error) SK_CHECKED;
bool sk_settings_show(const sk_settings *settings, const char *name, sk_buffer *value,
                      sk_error *error) SK_CHECKED;
/* For listing them: these return NULL past the last setting. */
const char *sk_settings_name(size_t index);
const char *sk_settings_description(size_t index);

#endif
