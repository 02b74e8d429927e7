#include "coordinator/roles/columns.h"

#include <string.h>
#include <strings.h>

const char *sk_tree_text(const json_t *node, const char *field) {
    return json_string_value(json_object_get(node, field)) ?: "";
}

static const char *text_at(const json_t *list, size_t index) {
    return json_string_value(json_array_get(list, index)) ?: "";
}

static bool is_a(const json_t *node, const char *field, const char *value) {
    return strcmp(sk_tree_text(node, field), value) == 0;
}

static bool withholds(const sk_restriction *restriction, const char *name) {
    SK_EACH (column, restriction->withheld)
        if (strcasecmp(*column, name) == 0)
            return true;
    return false;
}

static bool lists(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcasecmp(text_at(names, i), name) == 0)
            return true;
    return false;
}

/* In a.b.c any part may be the relation, and what follows a column is a struct's field. A relation alone is a
 * row. */
static bool path_reads(const sk_restriction *restriction, const json_t *path) {
    size_t count = json_array_size(path);
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(text_at(path, i), restriction->alias) == 0 &&
            (i + 1 == count || withholds(restriction, text_at(path, i + 1))))
            return true;
    return withholds(restriction, text_at(path, 0));
}

/* DuckDB reads a.b.f() as f(a.b) if there is no such schema. */
static bool call_reads(const sk_restriction *restriction, const json_t *call) {
    json_t *path = json_array();
    if (sk_tree_text(call, "catalog")[0] != '\0')
        json_array_append(path, json_object_get(call, "catalog"));
    if (sk_tree_text(call, "schema")[0] != '\0')
        json_array_append(path, json_object_get(call, "schema"));
    bool reads = path_reads(restriction, path);
    json_decref(path);
    return reads;
}

static bool star_reads(const sk_restriction *restriction, const json_t *star, bool own) {
    const char *relation = sk_tree_text(star, "relation_name");
    if (withholds(restriction, relation))
        return true;
    if (relation[0] != '\0' ? strcasecmp(relation, restriction->alias) != 0 : !own)
        return false;
    SK_EACH (column, restriction->withheld)
        if (!lists(json_object_get(star, "exclude_list"), *column))
            return true;
    return false;
}

static bool join_reads(const sk_restriction *restriction, const json_t *join) {
    SK_EACH (column, restriction->withheld)
        if (lists(json_object_get(join, "using_columns"), *column))
            return true;
    return is_a(join, "ref_type", "NATURAL");
}

static bool node_reads(const sk_restriction *restriction, const json_t *node, bool own) {
    if (is_a(node, "class", "COLUMN_REF"))
        return path_reads(restriction, json_object_get(node, "column_names"));
    if (json_object_get(node, "function_name") != NULL)
        return call_reads(restriction, node);
    if (is_a(node, "class", "STAR"))
        return star_reads(restriction, node, own);
    if (is_a(node, "type", "JOIN"))
        return own && join_reads(restriction, node);
    return is_a(node, "class", "POSITIONAL_REFERENCE");
}

const sk_restriction *sk_restriction_broken_by(const sk_restriction *restrictions, const json_t *select,
                                               const json_t *node) {
    while (restrictions != NULL && !node_reads(restrictions, node, restrictions->select == select))
        restrictions = restrictions->next;
    return restrictions;
}

bool sk_is_order_by_all(const json_t *node) {
    const json_t *orders = json_object_get(node, "orders");
    const json_t *star = json_object_get(json_array_get(orders, 0), "expression");
    static const char *const DETAILS[] = {"exclude_list", "qualified_exclude_list", "replace_list",
                                          "rename_list"};
    bool bare = json_object_get(star, "expr") == NULL && sk_tree_text(star, "relation_name")[0] == '\0';
    for (size_t i = 0; i < SK_COUNT(DETAILS); i++)
        bare = bare && json_array_size(json_object_get(star, DETAILS[i])) == 0;
    return json_array_size(orders) == 1 && is_a(star, "class", "STAR") && bare;
}
