/* Calls of aggregate functions, with the arguments that DuckDB has moved into their bound data. */
#include "planner/import/importer.h"

#include <inttypes.h>
#include <string.h>

/* ---- Arguments that binding moved into function_data ---- */

typedef void argument_restorer(sk_importer *importer, const json_t *json, const json_t *data,
                               sk_expressions *arguments);

static void restore_separator(sk_importer *importer, const json_t *json, const json_t *data,
                              sk_expressions *arguments) {
    (void)json;
    const char *separator = sk_json_text(data, "separator");
    if (strlen(separator) != json_string_length(json_object_get(data, "separator")))
        sk_refuse(importer, "a separator has a zero byte");
    SK_PUSH(importer->arena, *arguments, sk_literal(importer, "VARCHAR", separator));
}

/* A descending order is written as negative fractions. */
static const sk_expression *import_fraction(sk_importer *importer, const json_t *data, size_t index,
                                            const char *real_type) {
    const json_t *stored = sk_json_item(data, "quantiles", index);
    const sk_expression *fraction = json_is_object(stored) ? sk_import_value(importer, stored)
                                                           : sk_real_literal(importer, real_type, stored);
    if (!sk_json_flag(data, "desc") || fraction->literal == NULL)
        return fraction;
    return sk_literal(importer, fraction->type, sk_arena_format(importer->arena, "-%s", fraction->literal));
}

static void restore_quantiles(sk_importer *importer, const json_t *json, const json_t *data,
                              sk_expressions *arguments) {
    const char *real_type = sk_json_is(json, "name", "approx_quantile") ? "FLOAT" : "DOUBLE";
    const sk_expression *fraction = import_fraction(importer, data, 0, real_type);
    bool listed = sk_json_is(sk_json_item(json, "original_arguments", 1), "id", "LIST");
    /* For a list of quantiles of decimals, approx_quantile replaces its argument as well. */
    if (sk_json_count(json, "original_arguments") == 0 && sk_json_is(json, "name", "approx_quantile"))
        sk_refuse(importer, "approx_quantile keeps arguments that the plan does not show");
    if (listed) {
        size_t count = sk_json_count(data, "quantiles");
        const char *type = sk_arena_format(importer->arena, "%s[]", count > 0 ? fraction->type : real_type);
        sk_expression *list = sk_call_begin(importer, "list_value", type, "[");
        for (size_t i = 0; i < count; i++)
            sk_call_argument(importer, list, i > 0 ? ", " : "",
                             import_fraction(importer, data, i, real_type));
        sk_call_text(importer, list, "]");
        fraction = count > 0 ? list : sk_call_pin_type(importer, list);
    }
    SK_PUSH(importer->arena, *arguments, fraction);
    if (json_object_get(data, "sample_size") != NULL) {
        const char *size = sk_arena_format(importer->arena, "%" PRIu64, sk_json_number(data, "sample_size"));
        SK_PUSH(importer->arena, *arguments, sk_literal(importer, "INTEGER", size));
    }
}

static void restore_range(sk_importer *importer, const json_t *json, const json_t *data,
                          sk_expressions *arguments) {
    if (sk_json_count(json, "original_arguments") != 3)
        sk_refuse(importer, "bitstring_agg takes its range from statistics");
    SK_PUSH(importer->arena, *arguments, sk_import_value(importer, json_object_get(data, "min")));
    SK_PUSH(importer->arena, *arguments, sk_import_value(importer, json_object_get(data, "max")));
}

static const struct {
    const char *names;
    argument_restorer *restore; /* NULL if the data follows from the name */
    const char *fields;
} aggregates_with_data[] = {
    {"sum sum_no_overflow", NULL, ""},
    {"median mad", NULL, "quantiles order desc"},
    {"string_agg group_concat listagg", restore_separator, "separator"},
    {"quantile quantile_disc quantile_cont", restore_quantiles, "quantiles order desc"},
    {"approx_quantile reservoir_quantile", restore_quantiles, "quantiles sample_size"},
    {"bitstring_agg", restore_range, "min max"},
};

sk_aggregate sk_import_aggregate_call(sk_importer *importer, sk_expressions input, const json_t *json) {
    const char *name = sk_json_text(json, "name");
    const json_t *data = json_object_get(json, "function_data");
    sk_aggregate aggregate = {
        .name = strcmp(name, "sum_no_overflow") == 0 ? "sum" : sk_arena_text(importer->arena, name),
        .arguments = sk_import_list(importer, input, json, "children"),
    };
    for (size_t i = 0; data != NULL && i < SK_COUNT(aggregates_with_data); i++) {
        if (!sk_word_among(name, aggregates_with_data[i].names))
            continue;
        sk_expect_fields(importer, data, aggregates_with_data[i].fields, "");
        if (aggregates_with_data[i].restore != NULL)
            aggregates_with_data[i].restore(importer, json, data, &aggregate.arguments);
        return aggregate;
    }
    if (data != NULL || sk_json_count(json, "original_arguments") > aggregate.arguments.count)
        sk_refuse(importer, "the aggregate %s keeps arguments that the plan does not show", name);
    return aggregate;
}
