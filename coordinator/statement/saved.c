#include "coordinator/statement/saved.h"

#include "coordinator/catalog/transaction.h"
#include "skein/identifier.h"
#include "skein/write.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define STATE_DUPLICATE "42P07"
#define STATE_WRONG_KIND "42809"
#define STATE_CYCLE "42P17"

typedef struct {
    sk_write write;
    sk_arena *arena;
    sk_catalog *catalog;
    const char *name;
    sk_save_mode mode;
    bool if_exists;
    const char *notice;
    sk_saved_done done;
    void *context;

    sk_transaction *transaction;
    sk_table_version *table;
    sk_error error;

    sk_binder *binder;
    const sk_cluster *snapshot;
    const char *query;
    const char *aliases; /* in parentheses, or empty */
    bool creates;
} saving;

static saving *begin(sk_catalog *catalog, const char *name, sk_saved_done done, void *context) {
    sk_arena *arena = sk_arena_create();
    saving *self = SK_NEW(arena, saving);
    *self = (saving){.arena = arena,
                     .catalog = catalog,
                     .name = sk_arena_text(arena, name),
                     .done = done,
                     .context = context,
                     .snapshot = sk_catalog_snapshot(catalog)};
    return self;
}

static void finish(void *context, const sk_error *error) {
    saving *self = context;
    if (!self->notice && self->creates && !sk_catalog_is_durable(self->catalog))
        self->notice = sk_arena_format(
            self->arena, "\"%s\" lasts only while this cluster runs, since the coordinator has no --state",
            self->name);
    if (self->transaction)
        sk_transaction_abort(self->transaction);
    if (self->done)
        self->done(self->context, error ? NULL : self->notice, error);
    sk_snapshot_release(self->snapshot);
    sk_item_release(self->table);
    sk_arena_destroy(self->arena);
}

static const sk_table_version *written_table(const saving *self, const sk_catalog_state *state) {
    return sk_state_table(state, SK_SOURCE_WRITTEN, NULL, self->name);
}

static const sk_catalog_object *view_named(const sk_catalog_state *state, const char *name) {
    return sk_state_object(state, SK_OBJECT_VIEW, NULL, name);
}

static bool fail_not_written(const char *name, sk_error *error) {
    sk_fail(error, SK_STATE_FORBIDDEN,
            "table \"%s\" was not written by Skein, which never changes such a table", name);
    return sk_hint(error, "Change its files yourself, or make a copy with CREATE TABLE ... AS.");
}

/* Sets the notice if there is nothing to do. */
static bool may_create(saving *self, bool view, const sk_catalog_state *state, sk_error *error) {
    bool is_view = view_named(state, self->name) != NULL;
    bool is_written = written_table(self, state) != NULL;
    self->creates = true;
    if (!*self->name)
        return sk_fail(error, SK_STATE_SYNTAX, "a name may not be empty");
    if (!is_view && !is_written && !sk_cluster_table(self->snapshot, self->name))
        return true;
    const char *taken =
        sk_arena_format(self->arena, "%s \"%s\" already exists", is_view ? "view" : "table", self->name);
    if (self->mode == SK_SAVE_IF_ABSENT) {
        self->notice = sk_arena_format(self->arena, "%s, skipping", taken);
        return true;
    }
    if (self->mode != SK_SAVE_REPLACE)
        return sk_fail(error, STATE_DUPLICATE, "%s", taken);
    if (view ? is_view : is_written)
        return true;
    if (!is_view && !is_written)
        return fail_not_written(self->name, error);
    return sk_fail(error, STATE_WRONG_KIND, "%s, and cannot be replaced by a %s", taken,
                   is_view ? "table" : "view");
}

/* ---- Dropping ---- */

static bool report_absent(saving *self, const char *kind, sk_error *error) {
    if (!self->if_exists)
        return sk_fail(error, SK_STATE_NO_TABLE, "%s \"%s\" does not exist", kind, self->name);
    self->notice = sk_arena_format(self->arena, "%s \"%s\" does not exist, skipping", kind, self->name);
    return true;
}

static bool drop_view(void *context, sk_catalog_state *state, sk_error *error) {
    saving *self = context;
    if (view_named(state, self->name)) {
        sk_map_remove(&state->objects, view_named(state, self->name)->item.key);
        return true;
    }
    if (sk_cluster_table(self->snapshot, self->name))
        return sk_fail(error, STATE_WRONG_KIND, "\"%s\" is a table, not a view", self->name);
    return report_absent(self, "view", error);
}

static bool drop_table(void *context, sk_catalog_state *state, sk_error *error) {
    saving *self = context;
    if (written_table(self, state)) {
        sk_state_remove_table(state, written_table(self, state)->id);
        return true;
    }
    if (view_named(state, self->name))
        return sk_fail(error, STATE_WRONG_KIND, "\"%s\" is a view, not a table", self->name);
    if (sk_state_table(state, SK_SOURCE_WORKERS, NULL, self->name))
        return fail_not_written(self->name, error);
    return report_absent(self, "table", error);
}

static void drop(saving *self, bool if_exists, sk_change_function apply) {
    self->if_exists = if_exists;
    sk_catalog_change(self->catalog, apply, finish, self);
}

void sk_saved_drop_view(sk_catalog *catalog, const char *name, bool if_exists, sk_saved_done done,
                        void *context) {
    drop(begin(catalog, name, done, context), if_exists, drop_view);
}

void sk_saved_drop_table(sk_catalog *catalog, const char *name, bool if_exists, sk_saved_done done,
                         void *context) {
    drop(begin(catalog, name, done, context), if_exists, drop_table);
}

/* ---- Tables ---- */

static bool define_table(saving *self, sk_columns columns, sk_error *error) {
    sk_table_definition definition = {.source = SK_SOURCE_WRITTEN, .name = self->name};
    json_t *taken = json_object();
    bool ok = columns.count > 0 || sk_fail(error, SK_STATE_UNSUPPORTED,
                                           "the columns of a new table must be known before its query runs");
    SK_EACH (column, columns) {
        const sk_type *type = ok ? sk_type_parse(column->type, error) : NULL;
        ok = type && (!sk_type_has_unnamed_struct(type) ||
                      sk_fail(error, SK_STATE_UNSUPPORTED,
                              "column \"%s\" cannot be stored: it holds a struct whose fields have no names",
                              column->name));
        /* A column of bare NULLs is stored as DuckDB stores it. */
        if (ok)
            SK_PUSH(self->arena, definition.columns,
                    (sk_column_definition){
                        sk_unique_name(self->arena, taken, column->name),
                        sk_type_replace(type, SK_KIND_UNKNOWN, sk_type_plain(SK_KIND_INTEGER))});
    }
    json_decref(taken);
    self->table = ok ? sk_version_create(0, &definition) : NULL;
    return ok;
}

static bool choose_table(saving *self, sk_columns columns, sk_error *error) {
    sk_catalog_state *state = sk_transaction_state(self->transaction);
    const sk_table_version *old = written_table(self, state);
    if (self->mode != SK_SAVE_APPEND) {
        if (!may_create(self, false, state, error))
            return false;
        self->write.needless = self->notice != NULL;
        if (old && !self->write.needless)
            sk_state_remove_table(state, old->id);
        return self->write.needless || define_table(self, columns, error);
    }
    if (view_named(state, self->name))
        return sk_fail(error, SK_STATE_UNSUPPORTED, "cannot insert into the view \"%s\"", self->name);
    if (!old && sk_cluster_table(self->snapshot, self->name))
        return fail_not_written(self->name, error);
    self->table = old ? sk_version_edit(old) : NULL;
    return old || sk_fail(error, SK_STATE_NO_TABLE, "table \"%s\" does not exist", self->name);
}

sk_write *sk_saved_begin_write(sk_catalog *catalog, const char *name, sk_columns columns, sk_save_mode mode,
                               const sk_statement *statement, sk_error *error) {
    saving *self = begin(catalog, name, NULL, NULL);
    self->mode = mode;
    self->transaction = sk_transaction_begin(catalog, self->snapshot);
    /* The query runs on this snapshot or a later one, where a table may have been replaced since it was
     * bound. */
    SK_EACH (table, statement->tables) {
        const sk_table *read = sk_cluster_table_in(self->snapshot, (*table)->schema, (*table)->name);
        sk_transaction_note_read(self->transaction, read ? read->id : 0);
    }
    if (!choose_table(self, columns, error)) {
        finish(self, error);
        return NULL;
    }
    if (self->write.needless)
        return &self->write;
    SK_EACH (column, self->table->definition->columns)
        SK_PUSH(self->arena, self->write.columns, (sk_column){column->name, column->type->sql});
    self->write.destination =
        sk_destination_encode(self->arena, &(sk_destination){sk_transaction_destination(self->transaction)});
    return &self->write;
}

static bool refuse(void *context, sk_catalog_state *state, sk_error *error) {
    (void)state;
    *error = ((saving *)context)->error;
    return false;
}

void sk_saved_commit(sk_write *write, sk_texts written, sk_saved_done done, void *context) {
    saving *self = (saving *)write;
    sk_transaction *transaction = self->transaction;
    self->done = done;
    self->context = context;
    for (size_t i = 0; i + 1 < written.count; i += 2) {
        if (!sk_transaction_add_files(transaction, self->table, written.items[i], written.items[i + 1],
                                      &self->error)) {
            sk_catalog_change(self->catalog, refuse, finish, self);
            return;
        }
    }
    sk_state_put_table(sk_transaction_state(transaction), self->table);
    self->table = NULL;
    self->transaction = NULL;
    sk_transaction_commit(transaction, finish, self);
}

void sk_saved_abort(sk_write *write) {
    finish(write, NULL);
}

/* ---- Views. Each is kept as text, with the names that it reads: they give views their order. ---- */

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

static bool check_query(const saving *self, json_t *reads, sk_error *error) {
    sk_binding *binding = sk_binding_begin(self->binder, self->snapshot, "UTC", error);
    if (!binding)
        return false;
    const char *aliased =
        sk_arena_format(self->arena, "SELECT * FROM (%s\n) AS defined%s", self->query, self->aliases);
    const sk_statement *statement = sk_binding_bind(binding, self->arena, self->query, error);
    bool ok = statement && find_reads(self->arena, binding, self->query, reads, error);
    /* System tables are filled in only for a statement that names them itself. */
    if (ok && statement->local)
        ok = sk_fail(error, SK_STATE_UNSUPPORTED, "a view cannot read system tables");
    if (ok && *self->aliases && !sk_binding_bind(binding, self->arena, aliased, error)) {
        error->position = 0;
        ok = false;
    }
    sk_binding_end(binding);
    return ok;
}

static bool leads_to(const sk_catalog_state *state, sk_texts reads, const char *target) {
    for (size_t i = 1; i < reads.count; i += 2) {
        const sk_catalog_object *view = view_named(state, reads.items[i]);
        if (strcasecmp(reads.items[i], target) == 0 || (view && leads_to(state, view->reads, target)))
            return true;
    }
    return false;
}

static bool add_view(const saving *self, sk_catalog_state *state, json_t *reads, sk_error *error) {
    sk_catalog_object view = {.kind = SK_OBJECT_VIEW, .name = self->name};
    const char *read;
    const json_t *unused;
    json_object_foreach (reads, read, unused) {
        SK_PUSH(self->arena, view.reads, SK_SCHEMA_PUBLIC);
        SK_PUSH(self->arena, view.reads, read);
    }
    if (leads_to(state, view.reads, self->name))
        return sk_fail(error, STATE_CYCLE, "view \"%s\" would read itself", self->name);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE VIEW ");
    sk_buffer_add_identifier(&sql, self->name);
    sk_buffer_format(&sql, "%s AS %s", self->aliases, self->query);
    view.sql = sk_buffer_finish(&sql, self->arena);
    sk_state_put_object(state, &view);
    return true;
}

static bool create_view(void *context, sk_catalog_state *state, sk_error *error) {
    saving *self = context;
    if (!may_create(self, true, state, error))
        return false;
    json_t *reads = json_object();
    bool ok = self->notice || (check_query(self, reads, error) && add_view(self, state, reads, error));
    json_decref(reads);
    return ok;
}

void sk_saved_create_view(sk_catalog *catalog, sk_binder *binder, const char *name, sk_texts aliases,
                          const char *query, sk_save_mode mode, sk_saved_done done, void *context) {
    saving *self = begin(catalog, name, done, context);
    sk_buffer list = {0};
    for (size_t i = 0; i < aliases.count; i++) {
        sk_buffer_add_text(&list, i ? ", " : " (");
        sk_buffer_add_identifier(&list, aliases.items[i]);
    }
    sk_buffer_add_text(&list, aliases.count ? ")" : "");
    self->binder = binder;
    self->mode = mode;
    self->query = sk_arena_text(self->arena, query);
    self->aliases = sk_buffer_finish(&list, self->arena);
    sk_catalog_change(catalog, create_view, finish, self);
}
