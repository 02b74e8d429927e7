/*
 * The type of a column of text, from every one of its values. DuckDB's own choice would not do: it looks at a
 * sample, and rounds a late 1.5 in a column that it took for integers.
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_VALUES_H
#define SKEIN_WORKER_SOURCE_TEXT_VALUES_H

#include "skein/error.h"
#include "skein/report.h"

/* What the values of one column have shown so far. All zeroes is a column with none. */
typedef struct {
    uint64_t fitting;    /* values that share a reading */
    uint64_t strays;     /* the others */
    uint64_t likenesses; /* strays that are like numbers or dates */
    uint32_t lacked;     /* the bits of sk_spelling that some fitting value lacks */
    uint32_t had;        /* and that some has */
    char example[48];    /* a value that needs a date order or a decimal mark */
    char stray[80];      /* the first stray value that is no code, and its line */
} sk_profile;

/* `null` is NULL, or the text that stands for no value. */
void sk_profile_add(sk_profile *profile, const char *value, size_t size, const char *null, uint64_t line);
/* Whether it has values, and all are of one type other than VARCHAR. */
bool sk_profile_is_typed(const sk_profile *profile);
/* The type of a key=value folder's value, which is spelled as SQL spells it: BIGINT, DATE, TIMESTAMP or
 * VARCHAR. */
const char *sk_folder_value_type(const char *value);

/*
 * Completes each of the part's columns (see coordinator/catalog/schema/shape.h) from its profile, and sets
 * detail.examples. A column that has a type already keeps it, unless the options declare another. It gets
 * `check` if its values have yet to be held to that.
 */
bool sk_profiles_describe(const sk_profile *profiles, const json_t *options, json_t *part,
                          sk_error *error) SK_CHECKED;

#endif
