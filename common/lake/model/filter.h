/* Deciding from statistics whether a file can hold a row that passes a scan's filter. */
#ifndef SKEIN_COMMON_LAKE_MODEL_FILTER_H
#define SKEIN_COMMON_LAKE_MODEL_FILTER_H

#include "common/lake/model/field.h"
#include "common/lake/model/value.h"

/* What is known of a column's values in some rows. All zeroes is that nothing is. */
typedef struct {
    sk_lake_value lower; /* of the values that are neither NULL nor NaN */
    sk_lake_value upper;
    bool no_nulls;
    bool only_nulls;
    bool no_nans;
} sk_lake_range;

/* The range of a column that has one value, or is NULL, in every row. */
sk_lake_range sk_lake_range_of(sk_lake_value value);

/* A test of one column, as the outcomes that pass. With no value, it passes all values or none. */
typedef struct {
    const sk_lake_field *field;
    sk_lake_value value;
    bool null;
    bool below;
    bool equal;
    bool above;
} sk_lake_test;

bool sk_lake_range_may_pass(const sk_lake_range *range, const sk_lake_test *test);

/* A test, or all of its parts, or any of them. All zeroes passes every row. */
typedef struct sk_lake_filter {
    sk_lake_test test; /* if it has a field */
    bool any;
    SK_LIST(struct sk_lake_filter) parts;
} sk_lake_filter;

/* False only if no row can pass the test. */
typedef bool (*sk_lake_judge)(void *context, const sk_lake_test *test);

bool sk_lake_filter_may_pass(const sk_lake_filter *filter, sk_lake_judge judge, void *context);

#endif
