#include "planner/import/importer.h"
#include "planner/logical/types.h"

#include <string.h>

static sk_join_kind import_kind(sk_importer *importer, const json_t *json) {
    static const char *const kinds[] = {
        [SK_JOIN_INNER] = "INNER",
        [SK_JOIN_LEFT] = "LEFT",
        [SK_JOIN_RIGHT] = "RIGHT",
        [SK_JOIN_FULL] = "FULL",
        [SK_JOIN_SEMI] = "SEMI",
        [SK_JOIN_ANTI] = "ANTI",
        [SK_JOIN_RIGHT_SEMI] = "RIGHT_SEMI",
        [SK_JOIN_RIGHT_ANTI] = "RIGHT_ANTI",
        [SK_JOIN_MARK] = "MARK",
        [SK_JOIN_SINGLE] = "SINGLE",
    };
    for (size_t kind = 0; kind < SK_COUNT(kinds); kind++)
        if (sk_json_is(json, "join_type", kinds[kind]))
            return (sk_join_kind)kind;
    sk_refuse(importer, "the join type %s is unknown", sk_json_text(json, "join_type"));
    return SK_JOIN_INNER;
}

static sk_expressions both_sides(sk_importer *importer, const sk_imported sides[2]) {
    sk_expressions columns = SK_CLONE(importer->arena, sides[0].columns);
    SK_EACH (column, sides[1].columns)
        SK_PUSH(importer->arena, columns, *column);
    return columns;
}

static sk_imported make_join(sk_importer *importer, sk_join_kind kind, const sk_imported sides[2]) {
    sk_node *join = sk_node_create(importer->arena, SK_NODE_JOIN, sides[0].node, sides[1].node);
    join->join = kind;
    sk_join_set_outputs(importer->arena, join, kind == SK_JOIN_MARK ? importer->plan->next_column++ : 0);
    sk_imported result = {join, SK_CLONE(importer->arena, sides[0].columns)};
    if (kind == SK_JOIN_MARK)
        SK_PUSH(importer->arena, result.columns,
                sk_output_reference(importer->arena, join, join->outputs.count - 1));
    else if (kind == SK_JOIN_RIGHT_SEMI || kind == SK_JOIN_RIGHT_ANTI)
        result.columns = sides[1].columns;
    else if (kind != SK_JOIN_SEMI && kind != SK_JOIN_ANTI)
        result.columns = both_sides(importer, sides);
    return result;
}

static void import_sides(sk_importer *importer, const json_t *json, sk_imported sides[2]) {
    sides[0] = sk_import_child(importer, json, 0);
    sides[1] = sk_import_child(importer, json, 1);
}

sk_imported sk_import_cross_product(sk_importer *importer, const json_t *json) {
    sk_imported sides[2];
    import_sides(importer, json, sides);
    return make_join(importer, SK_JOIN_INNER, sides);
}

/* ---- Joins on comparisons ---- */

/* A key is evaluated once for each row, so a volatile one must be a column before anything hashes or copies
 * it. */
static const sk_expression *settle(sk_importer *importer, sk_imported *side, const sk_expression *key) {
    if (!key->is_volatile)
        return key;
    sk_imported widened = sk_imported_node(importer, side->node);
    SK_PUSH(importer->arena, widened.columns, key);
    side->node = sk_exact_node(importer, widened);
    return sk_output_reference(importer->arena, side->node, side->node->outputs.count - 1);
}

static sk_condition import_condition(sk_importer *importer, sk_imported sides[2], const json_t *json) {
    sk_expect_fields(importer, json, "left right comparison", "");
    sk_condition condition = {.operation = sk_import_comparison(importer, sk_json_text(json, "comparison"))};
    condition.left = settle(importer, &sides[0], sk_import_field(importer, sides[0].columns, json, "left"));
    condition.right = settle(importer, &sides[1], sk_import_field(importer, sides[1].columns, json, "right"));
    if (strcmp(condition.left->type, condition.right->type) != 0)
        sk_refuse(importer, "a join compares %s with %s", condition.left->type, condition.right->type);
    return condition;
}

static bool reads_working_table(const sk_node *node) {
    bool reads = node->kind == SK_NODE_WORKING;
    SK_EACH (child, node->children)
        reads = reads || reads_working_table(*child);
    return reads;
}

/* An uncorrelated ANY inside a correlated subquery: its comparison, and then the outer query's columns. */
static bool is_any_within_correlation(const sk_node *join) {
    const sk_condition *first = join->conditions.items;
    for (size_t i = 1; i < join->conditions.count; i++)
        if (strcmp(first[i].operation, "is not distinct from") != 0)
            return false;
    return join->conditions.count > 1 && strncmp(first->operation, "is ", 3) != 0 &&
           join->predicate == NULL && !sk_type_is_nested(first->left->type) && !reads_working_table(join);
}

/*
 * A mark join is EXISTS (null-safe conditions), ANY (other conditions, all alike), or a correlated ANY:
 * null-safe conditions on the correlated columns, which `mark_types` counts, and then the comparison.
 */
static void check_mark(sk_importer *importer, const json_t *json, sk_node *join) {
    size_t count = join->conditions.count;
    size_t correlated = sk_json_count(json, "mark_types");
    bool correlated_any = correlated > 0 && correlated + 1 == count;
    join->any_null_counts = correlated == 0 && is_any_within_correlation(join);
    for (size_t i = 0; i < count && !join->any_null_counts; i++) {
        sk_condition *condition = &join->conditions.items[i];
        /* The optimiser weakens a null-safe condition where it knows that there are no NULLs. */
        if (i < correlated && strcmp(condition->operation, "=") == 0)
            condition->operation = "is not distinct from";
        bool null_safe = strncmp(condition->operation, "is ", 3) == 0;
        bool expected = correlated > 0
                            ? null_safe || (correlated_any && i == correlated)
                            : strcmp(condition->operation, join->conditions.items[0].operation) == 0;
        if (!expected)
            sk_refuse(importer, "a subquery's comparisons treat NULL in a way that cannot be distributed");
    }
}

/* These joins are emitted as correlated subqueries, which DuckDB cannot always flatten over a working table.
 */
static void check_recursive_subquery(sk_importer *importer, const sk_node *join) {
    size_t null_safe = 0;
    size_t equal = 0;
    size_t same = 0;
    SK_EACH (condition, join->conditions) {
        null_safe += strncmp(condition->operation, "is ", 3) == 0;
        equal += strcmp(condition->operation, "=") == 0;
        same += strcmp(condition->operation, "is not distinct from") == 0;
    }
    bool correlated = join->join == SK_JOIN_MARK ? null_safe > 0 && same < join->conditions.count
                                                 : equal + same < join->conditions.count;
    if (correlated && reads_working_table(join->children.items[1]))
        sk_refuse(importer, "a recursive step has a correlated subquery that is no plain lookup");
}

sk_imported sk_import_join(sk_importer *importer, const json_t *json) {
    sk_imported sides[2];
    if (sk_json_is(json, "type", "LOGICAL_DELIM_JOIN"))
        sk_import_delim_sides(importer, json, sides);
    else
        import_sides(importer, json, sides);
    __typeof__(((sk_node *)NULL)->conditions) conditions = {0};
    for (size_t i = 0; i < sk_json_count(json, "conditions"); i++)
        SK_PUSH(importer->arena, conditions,
                import_condition(importer, sides, sk_json_item(json, "conditions", i)));

    sk_imported result = make_join(importer, import_kind(importer, json), sides);
    sk_node *join = result.node;
    join->conditions = conditions;
    join->asof = sk_json_is(json, "type", "LOGICAL_ASOF_JOIN");
    /* It would choose the nearest row among those of every outer row. */
    if (join->asof && sk_is_correlated(sk_json_item(json, "children", 1)) &&
        !sk_is_correlated(sk_json_item(json, "children", 0)))
        sk_refuse(importer, "DuckDB's plan is unsound: only the right side of an ASOF join is correlated");
    if (json_object_get(json, "predicate") != NULL)
        join->predicate = sk_import_field(importer, both_sides(importer, sides), json, "predicate");
    if (join->join == SK_JOIN_MARK) {
        check_mark(importer, json, join);
        sk_index_columns(importer, json, "mark_index", result.columns, result.columns.count - 1, 1);
    }
    if (join->join == SK_JOIN_MARK || join->join == SK_JOIN_SINGLE)
        check_recursive_subquery(importer, join);
    return result;
}

/* ---- Joins on any expression ---- */

static bool reads_only(sk_importer *importer, const sk_expression *expression, const sk_node *side) {
    sk_numbers columns = {0};
    sk_expression_columns(importer->arena, expression, &columns);
    size_t found = 0;
    SK_EACH (output, side->outputs)
        found += sk_numbers_contain(columns, output->id);
    return found > 0 && found == columns.count;
}

/* An equality between the sides becomes a condition, which the join can be partitioned by. */
static bool take_condition(sk_importer *importer, sk_node *join, const sk_expression *conjunct) {
    if (conjunct->is_volatile || !(sk_is_call(conjunct, "=") || sk_is_call(conjunct, "is not distinct from")))
        return false;
    for (size_t i = 0; i < 2 && conjunct->arguments.count == 2; i++) {
        sk_condition condition = {conjunct->arguments.items[i], conjunct->name,
                                  conjunct->arguments.items[1 - i]};
        if (reads_only(importer, condition.left, join->children.items[0]) &&
            reads_only(importer, condition.right, join->children.items[1]) &&
            strcmp(condition.left->type, condition.right->type) == 0) {
            SK_PUSH(importer->arena, join->conditions, condition);
            return true;
        }
    }
    return false;
}

sk_imported sk_import_any_join(sk_importer *importer, const json_t *json) {
    sk_imported sides[2];
    import_sides(importer, json, sides);
    sk_imported result = make_join(importer, import_kind(importer, json), sides);
    if (result.node->join == SK_JOIN_MARK)
        return sk_refuse_operator(importer, "a subquery is joined on an arbitrary expression");
    sk_expressions conjuncts = {0};
    sk_expressions rest = {0};
    sk_add_conjuncts(importer, &conjuncts,
                     sk_import_field(importer, both_sides(importer, sides), json, "condition"));
    SK_EACH (conjunct, conjuncts)
        if (!take_condition(importer, result.node, *conjunct))
            SK_PUSH(importer->arena, rest, *conjunct);
    if (rest.count > 0)
        result.node->predicate = sk_conjunction(importer, rest);
    return result;
}
