/*
 * The access rules, applied to DuckDB's own parse tree before anything is bound. They hold for the one-worker
 * fallback as well, which runs the client's text on an engine that can read files.
 */
#include "planner/bind/binding.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEEPEST_VIEWS = 100
};

static const char generating_functions[] = "range generate_series unnest repeat json_each json_tree";

static const char catalog_functions[] =
    "duckdb_columns duckdb_constraints duckdb_databases duckdb_dependencies duckdb_functions duckdb_indexes "
    "duckdb_keywords duckdb_schemas duckdb_sequences duckdb_settings duckdb_tables duckdb_types duckdb_views "
    "icu_calendar_names pg_timezone_names pragma_collations pragma_platform pragma_table_info pragma_version";

/* DuckDB's scalar macros that call one of those. */
static const char catalog_macros[] = "format_type pg_get_constraintdef pg_get_viewdef";

/* They run SQL given as text, change the connection, or tell about the process. */
static const char forbidden_functions[] =
    "getenv json_serialize_plan json_serialize_sql json_deserialize_sql write_log setseed nextval currval "
    "get_block_size";

/* The optimiser turns these into constants. Some may be written without brackets. */
static const char clock_functions[] =
    "now today ago current_date current_time current_timestamp localtime localtimestamp current_localtime "
    "current_localtimestamp get_current_time get_current_timestamp transaction_timestamp txid_current age "
    "pg_conf_load_time pg_postmaster_start_time";

static const char file_endings[] = "parquet csv tsv json jsonl ndjson gz zst db ddb duckdb txt xlsx";

static const char file_hint[] =
    "Put the file in a worker's --data folder as NAME.parquet, NAME.csv or NAME.json, "
    "or below the folder NAME/, and query the table NAME.";

/* The WITH clauses around a place in the tree. */
typedef struct with_scope {
    const struct with_scope *outer;
    const json_t *entries;
} with_scope;

typedef struct {
    sk_binding *binding;
    sk_arena *arena;
    sk_inspection *found;
    SK_LIST(const sk_view *) visited;
    uint32_t view_depth;
    bool described; /* below DESCRIBE, which reads no rows */
    bool exact;     /* positions in the tree are positions in the client's text */
    sk_error *error;
} inspector;

static bool inspect_text(inspector *self, const char *sql);

static const char *text_of(const json_t *node, const char *field) {
    const char *text = json_string_value(json_object_get(node, field));
    return text != NULL ? text : "";
}

static const char *lowered(inspector *self, const char *name) {
    char *lower = sk_arena_text(self->arena, name);
    for (char *letter = lower; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return lower;
}

/* Points the error at a node. */
static bool fail_at(inspector *self, const json_t *node) {
    const json_t *location = json_object_get(node, "query_location");
    if (self->exact && json_is_integer(location))
        self->error->position = (uint32_t)json_integer_value(location) + 1;
    return false;
}

static void note_system(inspector *self, const char *name) {
    if (self->found->system_name == NULL)
        self->found->system_name = sk_arena_text(self->arena, name);
}

/* ---- Views and macros ---- */

static const char *schema_of(const json_t *node, const char *field) {
    const char *schema = text_of(node, field);
    return schema[0] == '\0' || strcasecmp(schema, "memory") == 0 ? NULL : schema;
}

static bool inspect_definition(inspector *self, const sk_view *view, bool macro) {
    SK_EACH (visited, self->visited)
        if (*visited == view)
            return true;
    if (self->view_depth >= DEEPEST_VIEWS)
        return sk_fail(self->error, SK_STATE_LIMIT, "views are nested more than %d deep", DEEPEST_VIEWS);
    /* Below DESCRIBE it reads no rows, which says nothing of its next use. */
    if (!self->described)
        SK_PUSH(self->arena, self->visited, view);
    bool exact = self->exact;
    self->exact = false;
    self->view_depth++;
    bool allowed =
        inspect_text(self, macro ? sk_macro_query(self->arena, view->sql) : sk_view_query(view->sql));
    self->view_depth--;
    self->exact = exact;
    SK_PUSH(self->arena, self->found->views, view);
    if (!allowed && self->view_depth == 0)
        sk_fail(self->error, self->error->sqlstate, "in %s \"%s\": %s", macro ? "macro" : "view", view->name,
                self->error->message);
    return allowed;
}

/* DuckDB reads x.f() as f(x) if there is no schema x, so a call may mean any macro of its name. */
static bool inspect_macros(inspector *self, const char *name, bool *found) {
    SK_EACH (macro, self->binding->sightings.cluster->macros) {
        if (strcasecmp(macro->name, name) != 0)
            continue;
        *found = true;
        if (!inspect_definition(self, macro, true))
            return false;
    }
    return true;
}

/* ---- Functions ---- */

static bool inspect_function(inspector *self, const json_t *node) {
    const char *name = lowered(self, text_of(node, "function_name"));
    if (strncmp(name, "skein_", strlen("skein_")) == 0 || sk_word_among(name, forbidden_functions)) {
        sk_fail(self->error, SK_STATE_FORBIDDEN, "permission denied for function %s", name);
        return fail_at(self, node);
    }
    if (sk_word_among(name, catalog_macros))
        note_system(self, name);
    self->found->timely |= sk_word_among(name, clock_functions) || sk_import_is_volatile(name);
    return inspect_macros(self, name, &(bool){false});
}

static bool inspect_table_function(inspector *self, const json_t *node) {
    const char *name = lowered(self, text_of(json_object_get(node, "function"), "function_name"));
    bool macro = false;
    self->found->table_functions = true;
    if (!inspect_macros(self, name, &macro))
        return false;
    if (sk_word_among(name, catalog_functions))
        note_system(self, name);
    else if (!macro && !sk_word_among(name, generating_functions)) {
        sk_fail(self->error, SK_STATE_FORBIDDEN, "permission denied for table function %s", name);
        if (strncmp(name, "read_", strlen("read_")) == 0 || strstr(name, "parquet") != NULL ||
            sk_word_among(name, "glob sniff_csv"))
            sk_hint(self->error, "%s", file_hint);
        return fail_at(self, node);
    }
    return true;
}

/* ---- Relations ---- */

static bool names_cte(const with_scope *scope, const char *name) {
    for (; scope != NULL; scope = scope->outer)
        for (size_t i = 0; i < json_array_size(scope->entries); i++)
            if (strcasecmp(text_of(json_array_get(scope->entries, i), "key"), name) == 0)
                return true;
    return false;
}

/* DuckDB reads FROM a.b.csv as a file too, when there is no such table. */
static bool names_file(inspector *self, const json_t *node) {
    const char *name = lowered(self, text_of(node, "table_name"));
    const char *dot = strrchr(name, '.');
    if (strpbrk(name, "/\\") != NULL || (dot != NULL && strchr(dot, '?') != NULL))
        return true;
    return dot != NULL ? sk_word_among(dot + 1, file_endings)
                       : text_of(node, "schema_name")[0] != '\0' && sk_word_among(name, file_endings);
}

static bool inspect_relation(inspector *self, const json_t *node, const with_scope *scope) {
    const sk_cluster *cluster = self->binding->sightings.cluster;
    const char *name = text_of(node, "table_name");
    const char *schema = lowered(self, text_of(node, "schema_name"));
    bool hidden = schema[0] == '\0' && names_cte(scope, name);
    const sk_table *table = sk_cluster_table_in(cluster, schema_of(node, "schema_name"), name);
    const sk_view *view = sk_find_view(cluster->views, schema_of(node, "schema_name"), name);
    /* DuckDB would pass over the clause, and read the present. */
    if ((table != NULL || view != NULL || hidden) && json_is_object(json_object_get(node, "at_clause"))) {
        sk_fail(self->error, SK_STATE_UNSUPPORTED, "\"%s\" cannot be read with AT here", name);
        sk_hint(self->error,
                "AT reads an older version of an Iceberg or a Delta table, and not in a view or a macro.");
        return fail_at(self, node);
    }
    if (table != NULL) {
        sk_numbers_add(self->arena, &self->found->tables, (uint32_t)(table - cluster->tables.items));
        self->found->reads_rows |= !self->described && !hidden;
        return true;
    }
    if (view != NULL)
        return inspect_definition(self, view, false);
    if (!hidden && names_file(self, node)) {
        sk_fail(self->error, SK_STATE_FORBIDDEN, "a query cannot read the file \"%s%s%s\"", schema,
                schema[0] != '\0' ? "." : "", name);
        sk_hint(self->error, "%s", file_hint);
        return fail_at(self, node);
    }
    /* It is a system table or nothing at all, and binding will tell. */
    if (!hidden)
        note_system(self, name);
    return true;
}

/* ---- The tree ---- */

static bool inspect_node(inspector *self, const json_t *node, const with_scope *scope) {
    const char *type = text_of(node, "type");
    const json_t *names = json_object_get(node, "column_names");
    if (json_object_get(node, "function_name") != NULL)
        return inspect_function(self, node);
    if (strcmp(type, "TABLE_FUNCTION") == 0)
        return inspect_table_function(self, node);
    if (strcmp(type, "BASE_TABLE") == 0)
        return inspect_relation(self, node, scope);
    if (strcmp(type, "SHOW_REF") == 0 && strcmp(text_of(node, "show_type"), "SUMMARY") != 0) {
        /* The columns of a PIVOT without IN are known only where its rows are. */
        self->described = !self->found->dynamic || json_object_get(node, "query") == NULL;
        if (self->described)
            note_system(self, "DESCRIBE or SHOW");
    }
    if (strcmp(type, "SHOW_REF") == 0 && json_object_get(node, "query") == NULL &&
        text_of(node, "table_name")[0] != '\0' && names_file(self, node))
        return sk_fail(self->error, SK_STATE_FORBIDDEN, "a query cannot read files");
    self->found->right_join |= strcmp(text_of(node, "join_type"), "RIGHT") == 0;
    const char *last = json_string_value(json_array_get(names, json_array_size(names) - 1));
    if (last != NULL && strcmp(type, "COLUMN_REF") == 0)
        self->found->timely |=
            sk_word_among(lowered(self, last), clock_functions) && strcasecmp(last, "age") != 0;
    return true;
}

/* Visits every object, whatever field it is in, so that no kind of clause can hide one. */
static bool inspect_tree(inspector *self, const json_t *node, const with_scope *scope) {
    for (size_t i = 0; i < json_array_size(node); i++)
        if (!inspect_tree(self, json_array_get(node, i), scope))
            return false;
    if (!json_is_object(node))
        return true;
    with_scope inner = {scope, json_object_get(json_object_get(node, "cte_map"), "map")};
    scope = inner.entries != NULL ? &inner : scope;
    bool described = self->described;
    bool allowed = inspect_node(self, node, scope);
    const char *field;
    json_t *child;
    json_object_foreach ((json_t *)node, field, child)
        allowed = allowed && inspect_tree(self, child, scope);
    self->described = described;
    return allowed;
}

bool sk_fail_reported(sk_error *error, const json_t *report) {
    const char *type = text_of(report, "error_type");
    const char *position = text_of(report, "position");
    char *message = sk_format("%c%s Error: %s", toupper((unsigned char)type[0]), type + (type[0] != '\0'),
                              text_of(report, "error_message"));
    sk_fail_engine(error, message);
    free(message);
    error->position = position[0] != '\0' ? (uint32_t)strtoul(position, NULL, 10) + 1 : 0;
    return false;
}

static bool is_other_statement(const json_t *tree) {
    return strncmp(text_of(tree, "error_message"), "Only SELECT", strlen("Only SELECT")) == 0;
}

/* A PIVOT that takes its columns from the data is several statements to DuckDB, unless it is given some. */
json_t *sk_parse_tree(sk_binding *binding, sk_arena *arena, const char *sql, bool *dynamic) {
    json_t *tree = sk_binding_json(binding->parse, sql);
    const char *pinned = is_other_statement(tree) ? sk_pin_pivots(arena, sql) : NULL;
    if (pinned == NULL)
        return tree;
    json_decref(tree);
    *dynamic = true;
    return sk_binding_json(binding->parse, pinned);
}

bool sk_binding_parses(sk_binding *binding, const char *sql, sk_error *error) {
    json_t *tree = sk_binding_json(binding->parse, sql);
    bool parses = strcmp(text_of(tree, "error_type"), "parser") != 0 || sk_fail_reported(error, tree);
    json_decref(tree);
    return parses;
}

static bool is_one_query(inspector *self, const json_t *tree) {
    if (tree == NULL)
        return sk_fail(self->error, "54001", "the statement is too complex, or is not valid UTF-8");
    if (is_other_statement(tree)) {
        sk_fail(self->error, SK_STATE_FORBIDDEN, "this kind of statement is not allowed");
        return sk_hint(self->error,
                       "Skein runs queries: SELECT, VALUES, PIVOT, DESCRIBE, SUMMARIZE and SHOW.");
    }
    if (json_is_true(json_object_get(tree, "error"))) {
        sk_fail_reported(self->error, tree);
        self->error->position = self->exact ? self->error->position : 0;
        return false;
    }
    size_t count = json_array_size(json_object_get(tree, "statements"));
    return count == 1 || sk_fail(self->error, SK_STATE_SYNTAX, "expected one query, and found %zu", count);
}

/* DuckDB cannot write the tree of an ENUM inside another type. TEXT has the same names in it, and as many
 * bytes. */
static const char *without_enums(sk_arena *arena, const char *sql) {
    char *plain = sk_arena_text(arena, sql);
    for (sk_tokens tokens = sk_tokenize(arena, sql); !sk_at_end(&tokens); tokens.next++) {
        sk_tokens ahead = tokens;
        if (!sk_accept(&ahead, "enum ("))
            continue;
        while (sk_next_kind(&ahead) == SK_TOKEN_STRING || sk_peek(ahead, ","))
            ahead.next++;
        for (uint32_t i = 0; sk_peek(ahead, ")") && tokens.next->start + i < ahead.next->end; i++)
            plain[tokens.next->start + i] = "TEXT "[SK_MIN(i, strlen("TEXT"))];
    }
    return plain;
}

json_t *sk_parse_tree_of_names(sk_binding *binding, sk_arena *arena, const char *sql, bool *dynamic) {
    json_t *tree = sk_parse_tree(binding, arena, sql, dynamic);
    if (strstr(text_of(tree, "error_message"), "non-constant type parameter") == NULL)
        return tree;
    json_decref(tree);
    return sk_parse_tree(binding, arena, without_enums(arena, sql), dynamic);
}

static bool inspect_text(inspector *self, const char *sql) {
    if (strlen(sql) > SK_LONGEST_QUERY)
        return sk_fail(self->error, SK_STATE_LIMIT, "the statement has %zu bytes, and the limit is %d",
                       strlen(sql), SK_LONGEST_QUERY);
    json_t *tree = sk_parse_tree_of_names(self->binding, self->arena, sql, &self->found->dynamic);
    self->exact &= !self->found->dynamic;
    bool allowed = is_one_query(self, tree) && inspect_tree(self, tree, NULL);
    json_decref(tree);
    return allowed;
}

bool sk_inspect(sk_binding *binding, sk_arena *arena, const char *sql, sk_inspection *inspection,
                sk_error *error) {
    *inspection = (sk_inspection){0};
    inspector self = {.binding = binding, .arena = arena, .found = inspection, .exact = true, .error = error};
    return inspect_text(&self, sql);
}
