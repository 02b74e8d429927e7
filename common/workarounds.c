#include "skein/workarounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_floating(const char *type) {
    return strcmp(type, "FLOAT") == 0 || strcmp(type, "DOUBLE") == 0;
}

/*
 * The Parquet reader looks a constant up in a row group's Bloom filter by its bits, or by a BLOB's escaped
 * text. It would skip a group that holds -0.0 but not 0.0, so the answer would depend on how the rows are
 * divided.
 */
const char *sk_workaround_equality(const char *type, const char *literal) {
    bool misleads =
        is_floating(type) ? literal == NULL || !isnormal(strtod(literal, NULL)) : strcmp(type, "BLOB") == 0;
    return misleads ? "(CASE WHEN ? = ? THEN true WHEN ? <> ? THEN false END)" : NULL;
}

/*
 * A scan is filtered by the first key of a top-N, even below a join that pads the scan's side. The partners
 * of the dropped rows come back with NULLs, which may sort first. A computed key is not pushed down.
 */
const char *sk_workaround_first_key(bool padded, bool nulls_first) {
    return padded && nulls_first ? "(? IS NOT NULL)" : NULL;
}

/* Parquet's statistics leave NaN out, and `x > 5` would skip a row group that has one. */
const char sk_workaround_parquet_options[] = "can_have_nan = true";

/* With that option the greatest float in the statistics is NaN, and max() of a bare column is taken from
 * them. */
const char *sk_workaround_extreme(const char *function, const char *type) {
    return strcmp(function, "max") == 0 && is_floating(type) ? "(? * 1)" : NULL;
}

/*
 * Planning an ASOF join as a nested loop crashes on a side that is a bare scan, unless the join order
 * optimiser has run. One with a predicate is always such a loop, but an OFFSET is an operator that is not
 * removed.
 */
const char sk_workaround_settings[] = "SET GLOBAL asof_loop_join_threshold = 0";

const char *sk_workaround_asof_side(bool has_predicate) {
    return has_predicate ? "OFFSET 0" : NULL;
}
