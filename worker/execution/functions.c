#include "worker/execution/functions.h"

#include "skein/arena.h"

#include <math.h>
#include <string.h>

enum {
    BUCKET_SHIFT = 44 /* leaves a double its sign, its exponent and eight more bits */
};

static void *values_of(duckdb_data_chunk chunk, idx_t column) {
    return duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, column));
}

static bool is_valid(const uint64_t *validity, idx_t row) {
    return validity == NULL || (validity[row / 64] >> (row % 64) & 1U);
}

/* Makes the result NULL wherever the first argument is, and returns which rows are not. */
static const uint64_t *pass_nulls(duckdb_data_chunk chunk, duckdb_vector result) {
    const uint64_t *validity = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(chunk, 0));
    if (validity != NULL) {
        duckdb_vector_ensure_validity_writable(result);
        memcpy(duckdb_vector_get_validity(result), validity,
               (duckdb_data_chunk_get_size(chunk) + 63) / 64 * 8);
    }
    return validity;
}

/* ---- Scalar functions ---- */

static void mean(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
    (void)info;
    duckdb_logical_type type = duckdb_vector_get_column_type(duckdb_data_chunk_get_vector(chunk, 0));
    __int128 power = 1;
    for (int digits = duckdb_get_type_id(type) == DUCKDB_TYPE_DECIMAL ? duckdb_decimal_scale(type) : 0;
         digits > 0; digits--)
        power *= 10;
    duckdb_destroy_logical_type(&type);
    double scale = duckdb_hugeint_to_double((duckdb_hugeint){(uint64_t)power, (int64_t)(power >> 64)});
    const duckdb_hugeint *sums = values_of(chunk, 0);
    const int64_t *counts = values_of(chunk, 1);
    const bool *is_long = values_of(chunk, 2);
    double *means = duckdb_vector_get_data(result);
    const uint64_t *validity = pass_nulls(chunk, result);
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk); row++) {
        if (!is_valid(validity, row))
            continue;
        long double sum = (long double)sums[row].upper * 0x1p64L + (long double)sums[row].lower;
        means[row] = is_long[row] ? (double)(sum / ((long double)counts[row] * scale))
                                  : (double)sum / ((double)counts[row] * scale);
    }
}

static void bucket(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
    (void)info;
    const double *values = values_of(chunk, 0);
    int32_t *buckets = duckdb_vector_get_data(result);
    pass_nulls(chunk, result);
    for (idx_t row = 0, rows = duckdb_data_chunk_get_size(chunk); row < rows; row++) {
        double magnitude = fabs(values[row]);
        uint64_t bits;
        memcpy(&bits, &magnitude, sizeof bits);
        int32_t leading = (int32_t)(bits >> BUCKET_SHIFT);
        buckets[row] = isnan(magnitude) ? INT32_MAX : values[row] < 0 ? -leading : leading;
    }
}

static inline void divide(duckdb_data_chunk chunk, duckdb_vector result, bool wants_remainder) {
    const duckdb_hugeint *dividends = values_of(chunk, 0);
    const int64_t *divisors = values_of(chunk, 1);
    duckdb_hugeint *results = duckdb_vector_get_data(result);
    const uint64_t *validity = pass_nulls(chunk, result);
    for (idx_t row = 0, rows = duckdb_data_chunk_get_size(chunk); row < rows; row++) {
        if (!is_valid(validity, row))
            continue;
        __int128 dividend = (__int128)((unsigned __int128)dividends[row].upper << 64 | dividends[row].lower);
        __int128 divisor = SK_MAX(divisors[row], 1);
        unsigned __int128 bits =
            (unsigned __int128)(wants_remainder ? dividend % divisor : dividend / divisor);
        results[row] = (duckdb_hugeint){(uint64_t)bits, (int64_t)(bits >> 64)};
    }
}

static void wide_quotient(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
    (void)info;
    divide(chunk, result, false);
}

static void wide_remainder(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
    (void)info;
    divide(chunk, result, true);
}

static const char *bytes_of(const duckdb_string_t *string) {
    return string->value.inlined.length <= sizeof string->value.inlined.inlined
               ? string->value.inlined.inlined
               : string->value.pointer.ptr;
}

static bool is_below(const duckdb_string_t *left, const duckdb_string_t *right) {
    uint32_t lengths[] = {left->value.inlined.length, right->value.inlined.length};
    int order = memcmp(bytes_of(left), bytes_of(right), SK_MIN(lengths[0], lengths[1]));
    return order < 0 || (order == 0 && lengths[0] < lengths[1]);
}

static void range_of(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
    (void)info;
    duckdb_vector lists = duckdb_data_chunk_get_vector(chunk, 0);
    const uint64_t *validity = duckdb_vector_get_validity(lists);
    const duckdb_list_entry *entries = duckdb_vector_get_data(lists);
    const duckdb_string_t *bounds = duckdb_vector_get_data(duckdb_list_vector_get_child(lists));
    const duckdb_string_t *keys = values_of(chunk, 1);
    uint64_t *ranges = duckdb_vector_get_data(result);
    for (idx_t row = 0, rows = duckdb_data_chunk_get_size(chunk); row < rows; row++) {
        uint64_t low = 0;
        for (uint64_t high = is_valid(validity, row) ? entries[row].length : 0; low < high;) {
            uint64_t middle = (low + high) / 2;
            if (is_below(&bounds[entries[row].offset + middle], &keys[row]))
                low = middle + 1;
            else
                high = middle;
        }
        ranges[row] = low;
    }
}

/* ---- Moments, by Welford's method: equal values have a sum of squares of exactly zero ---- */

typedef struct {
    double count, mean_x, mean_y, squares_x, squares_y, products;
} moments;

static inline void merge(moments *into, moments other) {
    if (other.count == 0)
        return;
    double x = other.mean_x - into->mean_x;
    double y = other.mean_y - into->mean_y;
    double share = other.count / (into->count + other.count);
    double weight = into->count * share;
    *into = (moments){into->count + other.count,
                      into->mean_x + x * share,
                      into->mean_y + y * share,
                      into->squares_x + other.squares_x + x * weight * x,
                      into->squares_y + other.squares_y + y * weight * y,
                      into->products + other.products + x * weight * y};
}

static idx_t size_of_moments(duckdb_function_info info) {
    (void)info;
    return sizeof(moments);
}

static void start_moments(duckdb_function_info info, duckdb_aggregate_state state) {
    (void)info;
    *(moments *)state = (moments){0};
}

static void add_pairs(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_aggregate_state *states) {
    (void)info;
    const double *y = values_of(chunk, 0);
    const double *x = values_of(chunk, 1);
    const uint64_t *has_y = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(chunk, 0));
    const uint64_t *has_x = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(chunk, 1));
    for (idx_t row = 0, rows = duckdb_data_chunk_get_size(chunk); row < rows; row++)
        if (is_valid(has_y, row) && is_valid(has_x, row))
            merge((moments *)states[row], (moments){1, x[row], y[row]});
}

static void add_moments(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_aggregate_state *states) {
    (void)info;
    const moments *each =
        duckdb_vector_get_data(duckdb_array_vector_get_child(duckdb_data_chunk_get_vector(chunk, 0)));
    for (idx_t row = 0, rows = duckdb_data_chunk_get_size(chunk); row < rows; row++)
        merge((moments *)states[row], each[row]);
}

static void combine_moments(duckdb_function_info info, duckdb_aggregate_state *sources,
                            duckdb_aggregate_state *targets, idx_t count) {
    (void)info;
    SK_ORDERED_BY_DUCKDB;
    for (idx_t i = 0; i < count; i++)
        merge((moments *)targets[i], *(const moments *)sources[i]);
}

static void finish_moments(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector result,
                           idx_t count, idx_t offset) {
    (void)info;
    SK_ORDERED_BY_DUCKDB;
    moments *results = duckdb_vector_get_data(duckdb_array_vector_get_child(result));
    for (idx_t i = 0; i < count; i++)
        results[offset + i] = *(const moments *)states[i];
}

/* ---- Registration ---- */

/* An ARRAY is of moments, and a LIST of BLOBs. */
static const struct signature {
    const char *name;
    duckdb_type result;
    duckdb_type parameters[4];
    duckdb_scalar_function_t scalar;
    duckdb_aggregate_update_t update;
} signatures[] = {
    {"skein_mean", DUCKDB_TYPE_DOUBLE, {DUCKDB_TYPE_ANY, DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_BOOLEAN}, mean},
    {"skein_bucket", DUCKDB_TYPE_INTEGER, {DUCKDB_TYPE_DOUBLE}, bucket},
    {"skein_quotient", DUCKDB_TYPE_HUGEINT, {DUCKDB_TYPE_HUGEINT, DUCKDB_TYPE_BIGINT}, wide_quotient},
    {"skein_remainder", DUCKDB_TYPE_HUGEINT, {DUCKDB_TYPE_HUGEINT, DUCKDB_TYPE_BIGINT}, wide_remainder},
    {"skein_range_of", DUCKDB_TYPE_UBIGINT, {DUCKDB_TYPE_LIST, DUCKDB_TYPE_BLOB}, range_of},
    {"skein_moments", DUCKDB_TYPE_ARRAY, {DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_DOUBLE}, .update = add_pairs},
    {"skein_merge_moments", DUCKDB_TYPE_ARRAY, {DUCKDB_TYPE_ARRAY}, .update = add_moments},
};

static duckdb_logical_type create_type(duckdb_type id) {
    if (id != DUCKDB_TYPE_ARRAY && id != DUCKDB_TYPE_LIST)
        return duckdb_create_logical_type(id);
    duckdb_logical_type element = create_type(id == DUCKDB_TYPE_LIST ? DUCKDB_TYPE_BLOB : DUCKDB_TYPE_DOUBLE);
    duckdb_logical_type type = id == DUCKDB_TYPE_LIST
                                   ? duckdb_create_list_type(element)
                                   : duckdb_create_array_type(element, sizeof(moments) / sizeof(double));
    duckdb_destroy_logical_type(&element);
    return type;
}

static bool register_scalar(duckdb_connection connection, const struct signature *signature,
                            const duckdb_logical_type *types) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, signature->name);
    duckdb_scalar_function_set_return_type(function, *types);
    while (*++types != NULL)
        duckdb_scalar_function_add_parameter(function, *types);
    duckdb_scalar_function_set_special_handling(function);
    duckdb_scalar_function_set_function(function, signature->scalar);
    bool registered = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&function);
    return registered;
}

static bool register_aggregate(duckdb_connection connection, const struct signature *signature,
                               const duckdb_logical_type *types) {
    duckdb_aggregate_function function = duckdb_create_aggregate_function();
    duckdb_aggregate_function_set_name(function, signature->name);
    duckdb_aggregate_function_set_return_type(function, *types);
    while (*++types != NULL)
        duckdb_aggregate_function_add_parameter(function, *types);
    duckdb_aggregate_function_set_special_handling(function);
    duckdb_aggregate_function_set_functions(function, size_of_moments, start_moments, signature->update,
                                            combine_moments, finish_moments);
    bool registered = duckdb_register_aggregate_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_aggregate_function(&function);
    return registered;
}

bool sk_register_plan_functions(duckdb_connection connection) {
    bool registered = true;
    for (const struct signature *each = signatures; each < signatures + SK_COUNT(signatures); each++) {
        duckdb_logical_type types[SK_COUNT(each->parameters) + 1] = {create_type(each->result)};
        for (size_t i = 0; each->parameters[i] != DUCKDB_TYPE_INVALID; i++)
            types[i + 1] = create_type(each->parameters[i]);
        registered &= (each->scalar != NULL ? register_scalar : register_aggregate)(connection, each, types);
        for (size_t i = 0; i < SK_COUNT(types); i++)
            duckdb_destroy_logical_type(&types[i]);
    }
    return registered;
}
