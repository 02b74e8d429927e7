/* CREATE VIEW. A view is kept as text, with the names that it reads: they give views their order. */
#include "coordinator/catalog/draft.h"
#include "coordinator/catalog/internal.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define STATE_CYCLE "42P17"

typedef struct {
    sk_binder *binder;
    const char *query;
    const char *aliases; /* in parentheses, or empty */
} view_definition;

/* The CTEs in scope, innermost first. */
typedef struct scope {
    const struct scope *outer;
    const char *name;
} scope;

static const scope *enter(sk_arena *arena, const scope *outer, const char *name) {
    return name ? sk_arena_copy(arena, &(scope){outer, name}, sizeof(scope)) : outer;
}

static bool is_in_scope(const scope *names, const char *name) {
    for (; names; names = names->outer)
        if (strcasecmp(names->name, name) == 0)
            return true;
    return false;
}

/* Walks DuckDB's syntax tree. A CTE hides a table of its name from what follows it, but not from itself. */
static void collect_reads(sk_arena *arena, json_t *node, const scope *names, json_t *reads) {
    size_t index;
    const char *key;
    json_t *child;
    json_array_foreach (node, index, child)
        collect_reads(arena, child, names, reads);
    json_array_foreach (json_object_get(json_object_get(node, "cte_map"), "map"), index, child) {
        collect_reads(arena, child, names, reads);
        names = enter(arena, names, sk_member_text(child, "key"));
    }
    const char *type = sk_member_text(node, "type");
    if (type && strcmp(type, "RECURSIVE_CTE_NODE") == 0) {
        collect_reads(arena, json_object_get(node, "left"), names, reads);
        collect_reads(arena, json_object_get(node, "right"),
                      enter(arena, names, sk_member_text(node, "cte_name")), reads);
        return;
    }
    const char *table = type && strcmp(type, "BASE_TABLE") == 0 ? sk_member_text(node, "table_name") : NULL;
    const char *schema = sk_member_text(node, "schema_name");
    if (table && ((schema && *schema) || !is_in_scope(names, table)))
        json_object_set_new(reads, sk_fold_name(arena, table), json_true());
    json_object_foreach (node, key, child)
        if (strcmp(key, "cte_map") != 0)
            collect_reads(arena, child, names, reads);
}

/* Numbers do not matter here, and some that DuckDB prints are beyond jansson, so each becomes 0. */
static void blank_numbers(char *json) {
    for (char *at = json; *at;) {
        if (*at == '"') {
            for (at++; *at && *at != '"'; at++)
                at += *at == '\\' && at[1];
            at += *at != '\0';
        } else if (isdigit((unsigned char)*at) || strchr("-IN", *at)) {
            size_t length = strcspn(at, ",]}");
            memset(at, ' ', length);
            *at = '0';
            at += length;
        } else {
            at++;
        }
    }
}

static bool find_reads(sk_arena *arena, sk_binding *binding, const char *query, json_t *reads,
                       sk_error *error) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT json_serialize_sql(");
    sk_buffer_add_literal(&sql, query);
    sk_buffer_add_text(&sql, ")::VARCHAR");
    duckdb_result result;
    bool ran =
        duckdb_query(sk_binding_connection(binding), sk_buffer_finish(&sql, arena), &result) == DuckDBSuccess;
    char *text = ran ? duckdb_value_varchar(&result, 0, 0) : NULL;
    duckdb_destroy_result(&result);
    if (text)
        blank_numbers(text);
    json_t *tree = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    duckdb_free(text);
    bool ok = json_array_size(json_object_get(tree, "statements")) == 1;
    collect_reads(arena, tree, NULL, reads);
    json_decref(tree);
    return ok || sk_fail(error, SK_STATE_UNSUPPORTED,
                         "a view must be one SELECT whose columns do not depend on the data");
}

static bool check_query(const sk_change *change, const sk_cluster *snapshot, json_t *reads, sk_error *error) {
    const view_definition *view = change->subject;
    sk_binding *binding = sk_binding_begin(view->binder, snapshot, "UTC", error);
    if (!binding)
        return false;
    const char *aliased =
        sk_arena_format(change->arena, "SELECT * FROM (%s\n) AS defined%s", view->query, view->aliases);
    const sk_statement *statement = sk_binding_bind(binding, change->arena, view->query, error);
    bool ok = statement && find_reads(change->arena, binding, view->query, reads, error);
    /* System tables are filled in only for a statement that names them itself. */
    if (ok && statement->local)
        ok = sk_fail(error, SK_STATE_UNSUPPORTED, "a view cannot read system tables");
    if (ok && *view->aliases && !sk_binding_bind(binding, change->arena, aliased, error)) {
        error->position = 0;
        ok = false;
    }
    sk_binding_end(binding);
    return ok;
}

static bool leads_to(const json_t *views, json_t *reads, const char *target, json_t *visited) {
    const char *key;
    const json_t *unused;
    json_object_foreach (reads, key, unused) {
        if (json_object_get(visited, key))
            continue;
        json_object_set_new(visited, key, json_true());
        if (strcmp(key, target) == 0 ||
            leads_to(views, json_object_get(json_object_get(views, key), "reads"), target, visited))
            return true;
    }
    return false;
}

static bool add_view(const sk_change *change, json_t *views, json_t *reads, sk_error *error) {
    json_t *visited = json_object();
    bool cyclic = leads_to(views, reads, change->key, visited);
    json_decref(visited);
    if (cyclic)
        return sk_fail(error, STATE_CYCLE, "view \"%s\" would read itself", change->name);

    const view_definition *view = change->subject;
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE VIEW ");
    sk_buffer_add_identifier(&sql, change->name);
    sk_buffer_format(&sql, "%s AS %s", view->aliases, view->query);
    json_t *entry = json_pack("{ss ss sO}", "name", change->name, "sql",
                              sk_buffer_finish(&sql, change->arena), "reads", reads);
    return json_object_set_new(views, change->key, entry) == 0 ||
           sk_fail(error, SK_STATE_DATA, "the name and the text of a view must be UTF-8");
}

static bool create_view(sk_change *change, const sk_cluster *snapshot, json_t *saved, sk_error *error) {
    if (!sk_change_may_create(change, "views", snapshot, saved, error))
        return false;
    json_t *reads = json_object();
    bool ok = change->notice || (check_query(change, snapshot, reads, error) &&
                                 add_view(change, json_object_get(saved, "views"), reads, error));
    json_decref(reads);
    return ok;
}

void sk_saved_create_view(sk_catalog *catalog, const char *name, sk_texts aliases, const char *query,
                          sk_save_mode mode, sk_saved_done done, void *context) {
    sk_change *change = sk_change_create(name, done, context);
    sk_buffer list = {0};
    for (size_t i = 0; i < aliases.count; i++) {
        sk_buffer_add_text(&list, i ? ", " : " (");
        sk_buffer_add_identifier(&list, aliases.items[i]);
    }
    sk_buffer_add_text(&list, aliases.count ? ")" : "");
    view_definition view = {catalog->coordinator->binder, sk_arena_text(change->arena, query),
                            sk_buffer_finish(&list, change->arena)};
    change->subject = sk_arena_copy(change->arena, &view, sizeof view);
    change->apply = create_view;
    change->mode = mode;
    sk_change_submit(catalog, change);
}
