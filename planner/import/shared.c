/*
 * Subplans with several readers: WITH queries, the outer side of a delim join, and recursion.
 *
 * A subplan becomes a CTE when its first reader is met, so one that nothing reads leaves no trace and the
 * CTEs come out in dependency order. A subplan that reads the working table of a recursion around it changes
 * on every step, so it cannot be stored once: each reader gets a copy.
 */
#include "planner/import/importer.h"

typedef enum {
    SCOPE_WITH,
    SCOPE_DELIM,
    SCOPE_RECURSION,
} scope_kind;

typedef struct sk_share_scope {
    struct sk_share_scope *outer;
    scope_kind kind;
    const json_t *json; /* the operator */
    size_t producer;    /* which of its children is shared */
    sk_cte *cte;        /* NULL until it is read, and for ever if it is copied */
    bool read;

    uint32_t recursion;
    sk_attributes working; /* the working table's columns */
    size_t working_reads;
} share_scope;

static share_scope open_scope(sk_importer *importer, scope_kind kind, const json_t *json) {
    return (share_scope){.outer = importer->scope, .kind = kind, .json = json};
}

static sk_imported import_within(sk_importer *importer, share_scope *scope, const json_t *json,
                                 size_t child) {
    share_scope *current = importer->scope;
    importer->scope = scope;
    sk_imported imported = sk_import_child(importer, json, child);
    importer->scope = current;
    return imported;
}

static sk_node *reader_of(sk_importer *importer, sk_node_kind kind, sk_attributes source) {
    sk_node *reader = sk_node_create(importer->arena, kind, NULL, NULL);
    for (uint32_t i = 0; i < source.count; i++) {
        SK_PUSH(importer->arena, reader->source_columns, i);
        sk_add_output(importer, reader, source.items[i].type);
    }
    return reader;
}

static size_t working_reads(const share_scope *scope) {
    return scope == NULL ? 0 : scope->working_reads + working_reads(scope->outer);
}

static sk_cte *add_cte(sk_importer *importer, const share_scope *scope, sk_imported producer) {
    sk_cte *cte = SK_NEW(importer->arena, sk_cte);
    cte->id = (uint32_t)importer->plan->ctes.count;
    cte->name = scope->kind == SCOPE_DELIM
                    ? sk_arena_format(importer->arena, "__correlated_%u", cte->id)
                    : sk_arena_text(importer->arena, sk_json_text(scope->json, "ctename"));
    cte->materialized = sk_json_is(scope->json, "materialize", "CTE_MATERIALIZE_ALWAYS");
    cte->producer = sk_exact_node(importer, producer);
    SK_PUSH(importer->arena, importer->plan->ctes, cte);
    return cte;
}

static sk_imported read_shared(sk_importer *importer, share_scope *scope) {
    if (scope->cte == NULL) {
        size_t reads = working_reads(scope->outer);
        size_t unrepeatable = importer->unrepeatable;
        sk_imported producer = import_within(importer, scope->outer, scope->json, scope->producer);
        bool copied = working_reads(scope->outer) != reads;
        if (copied && scope->read && importer->unrepeatable != unrepeatable)
            sk_refuse(importer, "a recursive step shares rows that it cannot compute twice");
        scope->read = true;
        if (copied)
            return producer;
        scope->cte = add_cte(importer, scope, producer);
    }
    sk_node *reader = reader_of(importer, SK_NODE_CTE, scope->cte->producer->outputs);
    reader->cte = scope->cte;
    return sk_imported_node(importer, reader);
}

/* ---- WITH ---- */

sk_imported sk_import_with(sk_importer *importer, const json_t *json) {
    share_scope scope = open_scope(importer, SCOPE_WITH, json);
    return import_within(importer, &scope, json, 1);
}

static sk_imported read_working(sk_importer *importer, share_scope *scope) {
    sk_node *reader = reader_of(importer, SK_NODE_WORKING, scope->working);
    reader->recursion = scope->recursion;
    scope->working_reads++;
    return sk_imported_node(importer, reader);
}

sk_imported sk_import_cte_reader(sk_importer *importer, const json_t *json) {
    share_scope *scope = importer->scope;
    while (scope != NULL && (scope->kind == SCOPE_DELIM ||
                             sk_json_number(scope->json, "table_index") != sk_json_number(json, "cte_index")))
        scope = scope->outer;
    if (scope == NULL)
        return sk_refuse_operator(importer, "a CTE is read outside its scope");
    sk_imported result =
        scope->kind == SCOPE_WITH ? read_shared(importer, scope) : read_working(importer, scope);
    if (result.columns.count != sk_json_count(json, "chunk_types"))
        return sk_refuse_operator(importer, "a CTE and its reader differ in their columns");
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    return result;
}

sk_imported sk_import_recursive(sk_importer *importer, const json_t *json) {
    if (sk_json_count(json, "key_targets") > 0 || sk_json_flag(json, "ref_recurring"))
        return sk_refuse_operator(importer, "a recursive CTE has USING KEY, or reads its recurring table");
    sk_nodes children = {0};
    SK_PUSH(importer->arena, children, sk_exact_node(importer, sk_import_child(importer, json, 0)));
    share_scope scope = open_scope(importer, SCOPE_RECURSION, json);
    scope.recursion = importer->recursions++;
    scope.working = children.items[0]->outputs;
    SK_PUSH(importer->arena, children, sk_exact_node(importer, import_within(importer, &scope, json, 1)));

    sk_node *node = sk_set_operation(importer, SK_NODE_RECURSIVE, children);
    node->text = sk_json_flag(json, "union_all") ? "UNION ALL" : "UNION";
    node->recursion = scope.recursion;
    sk_imported result = sk_imported_node(importer, node);
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    return result;
}

/* ---- Correlated subqueries ---- */

void sk_import_delim_sides(sk_importer *importer, const json_t *json, sk_imported sides[2]) {
    share_scope scope = open_scope(importer, SCOPE_DELIM, json);
    scope.producer = sk_json_flag(json, "delim_flipped");
    sides[1 - scope.producer] = import_within(importer, &scope, json, 1 - scope.producer);
    sides[scope.producer] =
        scope.read ? read_shared(importer, &scope) : sk_import_child(importer, json, scope.producer);
}

bool sk_is_correlated(const json_t *json) {
    if (sk_json_is(json, "type", "LOGICAL_DELIM_JOIN"))
        return sk_is_correlated(sk_json_item(json, "children", sk_json_flag(json, "delim_flipped")));
    for (size_t i = 0; i < sk_json_count(json, "children"); i++)
        if (sk_is_correlated(sk_json_item(json, "children", i)))
            return true;
    return sk_json_is(json, "type", "LOGICAL_DELIM_GET");
}

sk_imported sk_import_delim_get(sk_importer *importer, const json_t *json) {
    share_scope *scope = importer->scope;
    while (scope != NULL && scope->kind != SCOPE_DELIM)
        scope = scope->outer;
    if (scope == NULL)
        return sk_refuse_operator(importer, "correlated columns are read outside their join");
    sk_imported rows = read_shared(importer, scope);
    sk_expressions keys = sk_import_list(importer, rows.columns, scope->json, "duplicate_eliminated_columns");
    sk_imported result = sk_distinct_rows(importer, rows.node, keys);
    if (result.columns.count != sk_json_count(json, "chunk_types"))
        return sk_refuse_operator(
            importer, "DuckDB's plan is unsound: a subquery and its join differ in their correlated columns");
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    return result;
}
