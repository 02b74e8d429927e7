/* The files of a Delta log that make up one version. */
#ifndef SKEIN_COMMON_LAKE_DELTA_LOG_H
#define SKEIN_COMMON_LAKE_DELTA_LOG_H

#include "common/lake/delta/actions.h"
#include "common/lake/model/snapshot.h"

typedef struct {
    int64_t version;
    SK_LIST(const sk_delta_actions *) files; /* the newest commit first, and a checkpoint's parts last */
    size_t commits;                          /* how many of them are commits */
} sk_delta_segment;

/* Reads a version, or with a negative number the newest. */
bool sk_delta_read_segment(sk_lake_snapshot *snapshot, int64_t version, sk_delta_segment *segment,
                           sk_error *error) SK_CHECKED;
/*
 * The last version committed at or before a time. Commits from `stamped_from` on hold their own time; that of
 * an earlier one is when its file was modified.
 */
bool sk_delta_version_at(sk_lake_snapshot *snapshot, int64_t microseconds, int64_t stamped_from,
                         int64_t *version, sk_error *error) SK_CHECKED;

#endif
