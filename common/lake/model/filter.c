#include "common/lake/model/filter.h"

#include <math.h>

static bool is_nan(sk_lake_value value) {
    return value.kind == SK_LAKE_REAL && isnan(value.real);
}

sk_lake_range sk_lake_range_of(sk_lake_value value) {
    if (value.kind == SK_LAKE_UNKNOWN || value.kind == SK_LAKE_NULL)
        return (sk_lake_range){.only_nulls = value.kind == SK_LAKE_NULL};
    return (sk_lake_range){value, value, .no_nulls = true, .no_nans = !is_nan(value)};
}

/* A bound that is of no use gives `otherwise`. Early writers recorded NaN as a bound. */
static int compare_bound(sk_lake_value bound, sk_lake_value value, int otherwise) {
    return bound.kind == value.kind && !is_nan(bound) ? sk_lake_value_compare(bound, value) : otherwise;
}

bool sk_lake_range_may_pass(const sk_lake_range *range, const sk_lake_test *test) {
    if (test->null && !range->no_nulls)
        return true;
    if (range->only_nulls)
        return false;
    if (test->value.kind == SK_LAKE_UNKNOWN || is_nan(test->value))
        return test->below || test->equal || test->above;
    /* In DuckDB a NaN is above every number. */
    if (test->above && test->value.kind == SK_LAKE_REAL && !range->no_nans)
        return true;
    int lower = compare_bound(range->lower, test->value, -1);
    int upper = compare_bound(range->upper, test->value, 1);
    return (test->below && lower < 0) || (test->above && upper > 0) ||
           (test->equal && lower <= 0 && upper >= 0);
}

bool sk_lake_filter_may_pass(const sk_lake_filter *filter, sk_lake_judge judge, void *context) {
    if (filter->test.field)
        return judge(context, &filter->test);
    SK_EACH (part, filter->parts)
        if (sk_lake_filter_may_pass(part, judge, context) == filter->any)
            return filter->any;
    return !filter->any;
}
