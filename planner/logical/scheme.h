/* How a key picks a partition. Two inputs are aligned only if they have the very same scheme. */
#ifndef SKEIN_PLANNER_LOGICAL_SCHEME_H
#define SKEIN_PLANNER_LOGICAL_SCHEME_H

#include "skein/arena.h"

typedef struct {
    enum {
        SK_SCHEME_HASH,
        SK_SCHEME_RANGE, /* of one integer or date: partition i ends before bounds[i]; NULL is in the first */
        SK_SCHEME_DIRECT, /* the key is the partition's number */
        SK_SCHEME_BUCKET, /* as the files of a bucketed table are divided; see worker/write/bucket.h */
    } kind;
    SK_LIST(int64_t) bounds;
    sk_numbers owners; /* the worker of each partition */
} sk_scheme;

/* The partition of a range scheme that a value is in. */
size_t sk_range_of(const sk_scheme *scheme, int64_t value);

#endif
