#include "coordinator/postgres/rules/order.h"

#include "coordinator/postgres/rules/rules.h"

/* clang-format off */
const sk_dialect_rule *const sk_dialect_rules[] = {
    /* These give the operands their types and values, for the rest to see. */
    &sk_parameters_dialect_rule,
    &sk_literals_dialect_rule,
    /* These only annotate a node, and pass it on. */
    &sk_null_order_dialect_rule,
    &sk_common_type_dialect_rule,

    &sk_views_dialect_rule,
    &sk_session_dialect_rule,
    &sk_casts_dialect_rule,
    &sk_comparisons_dialect_rule,
    &sk_matching_dialect_rule,
    /* The operators that they share are tried for JSON, arrays and dates before strings and numbers. */
    &sk_json_dialect_rule,
    &sk_arrays_dialect_rule,
    &sk_dates_dialect_rule,
    &sk_strings_dialect_rule,
    &sk_arithmetic_dialect_rule,
    &sk_mathematics_dialect_rule,
    &sk_formatting_dialect_rule,
    &sk_aggregates_dialect_rule,
    &sk_sets_dialect_rule,
    /* What is left of pg_catalog's functions is the coordinator's, or the engine's own. */
    &sk_catalog_dialect_rule,
    /* A name depends on whether any other rule has replaced the expression. */
    &sk_column_names_dialect_rule,
    /* It runs parts of the query, which must be finished by then. */
    &sk_system_rows_dialect_rule,
    NULL,
};
/* clang-format on */
