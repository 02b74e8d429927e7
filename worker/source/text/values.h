/*
 * The type of a column of text, from every one of its values. A sample would not do: DuckDB rounds a late 1.5
 * in a column that it took for integers.
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_VALUES_H
#define SKEIN_WORKER_SOURCE_TEXT_VALUES_H

#include "skein/buffer.h"
#include "skein/error.h"
#include "skein/report.h"

/* What the values of one column have shown so far. All zeroes is a column with none. */
typedef struct {
    uint32_t excluded; /* the readings that some value does not fit */
    uint32_t traits;   /* what some value has */
    char example[48];  /* a value that needs a date order or a decimal mark */
} sk_profile;

void sk_profile_add(sk_profile *profile, const char *value);
bool sk_profile_is_empty(const sk_profile *profile);
/* Whether it has values, and all are of one type other than VARCHAR. */
bool sk_profile_is_typed(const sk_profile *profile);
/* Leaves only dates and times open, for a format that marks its own numbers and booleans. */
void sk_profile_only_temporal(sk_profile *profile);
/* The type of values that are spelled as SQL spells them: BIGINT, DATE, TIMESTAMP, or else VARCHAR. */
const char *sk_profile_folder_type(const sk_profile *profile);

/*
 * Sets `type`, `loose` and `format` in each of the part's columns whose profile is not NULL, and the part's
 * `dates`. Fails if the numbers can be read in two ways and neither the file nor `options` tells which.
 */
bool sk_profiles_describe(const sk_profile *const *profiles, char delimiter, const json_t *options,
                          json_t *part, sk_error *error) SK_CHECKED;

/* Appends SQL that respells a column of text in that format as SQL spells it. */
void sk_add_respelling(sk_buffer *sql, const char *column, const char *format, const char *date_order);

#endif
