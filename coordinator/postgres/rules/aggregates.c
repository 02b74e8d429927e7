/* Aggregates whose type or treatment of NULL differs, and count(t.*). */
#include "coordinator/postgres/rules/rules.h"

#define PRESENT "skein_present"

/* The engine's sum of integers is a HUGEINT, which stands for numeric. That is right only for bigints. */
static const sk_signature signatures[] = {
    {"avg", "integer|numeric", "postgres_divide_numeric(sum{$1}, count{$1})"},
    {"sum", "interval",
     "to_months(CAST(sum{12 * year($1) + month($1)} AS INTEGER)) + to_days(CAST(sum{day($1)} AS INTEGER)) + "
     "to_microseconds(CAST(sum{hour($1) * 3600000000 + minute($1) * 60000000 + microsecond($1)} AS BIGINT))"},
    {"corr", "any any", "nullif(corr{$1, $2}, 'NaN')"},
    {"regr_slope", "any any", "nullif(regr_slope{$1, $2}, 'NaN')"},
    {"regr_intercept", "any any", "nullif(regr_intercept{$1, $2}, 'NaN')"},
    {"every", "any", "bool_and{$1}", SK_EITHER_DIALECT},
    {0},
};

/*
 * An outer join fills the missing side with NULLs, and its row is then NULL too. The engine makes a struct of
 * NULLs, just as for a row that is there and all NULL. So the table gets a column that says which it is.
 */
static bool count_rows(sk_rewriter *rewriter, sk_ast *call) {
    const sk_column *column = NULL;
    sk_ast *row = sk_ast_child(call, 0);
    sk_scope *table =
        sk_ast_count(row, "column_names") == 1 ? sk_resolve_column(rewriter, row, &column) : NULL;
    if (table == NULL || column != NULL)
        return false;
    if (sk_ast_flag(call, "distinct"))
        return sk_refuse_node(rewriter, call, SK_STATE_UNSUPPORTED,
                              "count(DISTINCT ...) of a whole row is not supported: list its columns");
    const sk_scope *select = rewriter->scope;
    while (select != NULL && (select->kind != SK_SCOPE_SELECT_LIST || select->level != table->level))
        select = select->previous;
    SK_AST_EACH(item, select != NULL ? select->node : NULL, "select_list")
    if (sk_ast_is(item, "class", "STAR") &&
        (sk_ast_get(item, "relation_name") == NULL || sk_ast_is(item, "relation_name", table->name)))
        return sk_refuse_node(rewriter, call, SK_STATE_UNSUPPORTED,
                              "a query cannot both count a table's whole rows and select its *");
    if (!sk_ast_flag(table->node, PRESENT)) {
        sk_ast *inner = sk_ast_keep(rewriter, json_copy(table->node));
        sk_rewrite_table(rewriter, table->node, "(SELECT *, true AS " PRESENT " FROM $1)", SK_ASTS(inner));
        json_object_del(table->node, "sample");
        sk_ast_set_text(table->node, "alias", table->name);
        json_object_set_new(table->node, PRESENT, json_true());
    }
    const char *present = sk_sql(rewriter, "%s." PRESENT, sk_quoted_identifier(rewriter, table->name));
    sk_rewrite(rewriter, call, "count{$1}", SK_ASTS(sk_template(rewriter, present, SK_ASTS())));
    sk_ast_set_text(call, "result_type", "BIGINT");
    json_object_set_new(call, "varies", json_true());
    return true;
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *call) {
    if (!rewriter->postgres || sk_ast_count(call, "children") != 1 || !sk_is_plain_call(call))
        return false;
    sk_ast *value = sk_ast_child(call, 0);
    if (sk_ast_calls(call, "count"))
        return count_rows(rewriter, call);
    if (sk_ast_calls(call, "sum") && sk_category_of(rewriter, value) == SK_IS_INTEGER &&
        sk_type_of(rewriter, value)->kind <= SK_KIND_INTEGER)
        return sk_rewrite(rewriter, call, "CAST(sum{$1} AS BIGINT)", SK_ASTS(value));
    /* The engine would interpolate in the decimal's own digits. */
    sk_ast *sorted = sk_ast_get(sk_ast_item(sk_ast_get(call, "order_bys"), "orders", 0), "expression");
    if (sk_ast_calls(call, "quantile_cont") && sorted != NULL &&
        sk_category_of(rewriter, sorted) == SK_IS_NUMERIC)
        return sk_replace(rewriter, sorted, sk_ast_cast(rewriter, sorted, "DOUBLE"));
    return false;
}

const sk_dialect_rule sk_aggregates_dialect_rule = {rewrite, signatures};
