/*
 * What the files of the importer share.
 *
 * The first thing that is not understood is recorded in the importer, and the function that met it returns a
 * harmless stand-in. So nothing here returns NULL or needs checking, and the whole result is dropped at the
 * end.
 */
#ifndef SKEIN_PLANNER_IMPORTER_H
#define SKEIN_PLANNER_IMPORTER_H

#include "planner/import/json.h"

/* An imported operator. DuckDB refers to its columns by position, which need not be the node's own order. */
typedef struct {
    sk_node *node;
    sk_expressions columns;
} sk_imported;

/* The columns that an operator defines, by the table index that it gives them. */
typedef struct {
    uint64_t index;
    sk_expressions columns;
} sk_indexed_columns;

/* A type that holds a struct without field names, which SQL cannot spell. See types.c. */
typedef struct {
    const char *type;
    const char *example; /* an expression of the real type */
} sk_unnamed_type;

typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    sk_logical *plan;
    const char *unsupported;
    size_t operators;
    SK_LIST(sk_indexed_columns) indexed;
    SK_LIST(sk_unnamed_type) unnamed;
    bool collated;                /* some type had a collation */
    size_t unrepeatable;          /* how many volatile calls, limits and samples have been met */
    uint32_t lambda_parameters;   /* in scope */
    struct sk_share_scope *scope; /* see shared.c */
    uint32_t recursions;
    sk_lifts lifts;
    const sk_lift *last_lift; /* whose parameter was met last */
    size_t placeholders;      /* parameters that were met, and are still in the plan */
} sk_importer;

/* ---- importer.c ---- */

/* Records why the plan cannot be imported. The two return a stand-in. */
const sk_expression *sk_refuse(sk_importer *importer, const char *format, ...) SK_PRINTF(2, 3);
sk_imported sk_refuse_operator(sk_importer *importer, const char *format, ...) SK_PRINTF(2, 3);
/* Refuses an object that has a field outside the two space-separated lists. */
void sk_expect_fields(sk_importer *importer, const json_t *object, const char *common, const char *own);

/* Gives the node one more output, with a new id. */
const sk_expression *sk_add_output(sk_importer *importer, sk_node *node, const char *type);
/* A node, with its outputs as the columns. */
sk_imported sk_imported_node(sk_importer *importer, sk_node *node);
/* A node whose outputs are exactly the columns. */
sk_node *sk_exact_node(sk_importer *importer, sk_imported imported);
/* The distinct values of `keys`. */
sk_imported sk_distinct_rows(sk_importer *importer, sk_node *input, sk_expressions keys);
/* Notes that the table index in `field` names `count` of the columns, from `first` on. */
void sk_index_columns(sk_importer *importer, const json_t *json, const char *field, sk_expressions columns,
                      size_t first, size_t count);

/* ---- types.c and constants.c ---- */

const char *sk_import_type(sk_importer *importer, const json_t *type);
/* The expression with its real type, if that has a struct without field names. */
const sk_expression *sk_drop_field_names(sk_importer *importer, const sk_expression *expression,
                                         const char *type);
const sk_expression *sk_import_value(sk_importer *importer, const json_t *value);
const sk_expression *sk_null(sk_importer *importer, const char *type);
/* A constant, from the text that casts to it. */
const sk_expression *sk_literal(sk_importer *importer, const char *type, const char *text);
const sk_expression *sk_real_literal(sk_importer *importer, const char *type, const json_t *number);

/* ---- expressions.c: `input` is what the positions in an expression refer to ---- */

const sk_expression *sk_import_expression(sk_importer *importer, sk_expressions input, const json_t *json);
const sk_expression *sk_import_field(sk_importer *importer, sk_expressions input, const json_t *object,
                                     const char *field);
sk_expressions sk_import_list(sk_importer *importer, sk_expressions input, const json_t *object,
                              const char *field);
sk_sort_keys sk_import_order(sk_importer *importer, sk_expressions input, const json_t *orders);
/* Appends the parts of a condition that must each hold. */
void sk_add_conjuncts(sk_importer *importer, sk_expressions *conjuncts, const sk_expression *condition);
const sk_expression *sk_conjunction(sk_importer *importer, sk_expressions conjuncts);
const char *sk_import_comparison(sk_importer *importer, const char *type);
const char *sk_return_type(sk_importer *importer, const json_t *json);

/* A call is written from left to right: text, an argument, text, and so on. */
sk_expression *sk_call_begin(sk_importer *importer, const char *name, const char *type, const char *text);
void sk_call_text(sk_importer *importer, sk_expression *call, const char *text);
void sk_call_argument(sk_importer *importer, sk_expression *call, const char *before,
                      const sk_expression *argument);
void sk_call_list(sk_importer *importer, sk_expression *call, sk_expressions arguments,
                  const char *separator);
/* Makes sure that a finished call has its declared type. It costs nothing at run time if it had. */
const sk_expression *sk_call_pin_type(sk_importer *importer, sk_expression *call);
const char *sk_quoted_name(sk_importer *importer, const char *name);

/* The fields of any expression, and of any call to a function in DuckDB's catalog. */
#define SK_EXPRESSION_FIELDS "expression_class type alias query_location return_type"
#define SK_FUNCTION_FIELDS "name arguments original_arguments catalog_name schema_name has_serialize"

/* ---- Calls ---- */

/* The name of the call, with no arguments, that stands for a lambda's parameter. */
#define SK_LAMBDA_PARAMETER "lambda parameter"

const sk_expression *sk_import_function(sk_importer *importer, sk_expressions input, const json_t *json);
/* Narrows the operands of decimal arithmetic in place, if DuckDB would then arrive at `type` by itself. */
void sk_restore_decimal_operands(sk_importer *importer, const char *operation, const char *type,
                                 const sk_expression *operands[2]);
/* An aggregate function's name and arguments as SQL would write them; the rest is left empty. */
sk_aggregate sk_import_aggregate_call(sk_importer *importer, sk_expressions input, const json_t *json);

/* ---- parameters.c ---- */

const sk_expression *sk_import_parameter(sk_importer *importer, sk_expressions input, const json_t *json);
/* IN or NOT IN, if the last of its operands stands for a lifted list; otherwise NULL. */
const sk_expression *sk_import_lifted_list(sk_importer *importer, sk_expressions operands, bool negated);
/* Gives a VALUES node the lifted rows, if those that it has are their samples. */
void sk_import_lifted_rows(sk_importer *importer, sk_node *samples);
/* Refuses a finished plan in which something lifted is where it cannot be put back. */
void sk_check_lifts(sk_importer *importer);

/* ---- Operators ---- */

typedef sk_imported sk_operator_importer(sk_importer *importer, const json_t *json);

sk_imported sk_import_child(sk_importer *importer, const json_t *json, size_t index);
sk_operator_importer sk_import_operator;
sk_operator_importer sk_import_aggregate, sk_import_window, sk_import_computed_limit;
sk_operator_importer sk_import_get, sk_import_dummy, sk_import_empty, sk_import_chunk, sk_import_rows;
sk_operator_importer sk_import_join, sk_import_any_join, sk_import_cross_product;
sk_operator_importer sk_import_with, sk_import_cte_reader, sk_import_recursive, sk_import_delim_get;

/* Of a LOGICAL_GET: the columns that the plan reads, as indexes. With none it still yields the first. */
sk_numbers sk_columns_read(sk_importer *importer, const json_t *json);
/* Of a stand-in's LOGICAL_GET; NULL if the catalog has no such table. */
const sk_table *sk_scanned_table(const sk_importer *importer, const json_t *json);

/* Imports both children of a delim join. The side whose keys the other reads becomes a CTE. */
void sk_import_delim_sides(sk_importer *importer, const json_t *json, sk_imported sides[2]);
/* Whether the subplan reads the correlated columns of a delim join around it. */
bool sk_is_correlated(const json_t *json);
/* A node that matches the children's columns by position. */
sk_node *sk_set_operation(sk_importer *importer, sk_node_kind kind, sk_nodes children);

#endif
