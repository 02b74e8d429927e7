#include "coordinator/postgres/syntax/typing.h"

#include "coordinator/postgres/syntax/memo.h"
#include "coordinator/postgres/syntax/print.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

static size_t number_in(const sk_ast *node, const char *field) {
    return (size_t)json_integer_value(sk_ast_get(node, field));
}

/* The walk notes a scope in a node as its index plus one. */
static sk_scope *scope_in(const sk_rewriter *rewriter, const sk_ast *node, const char *field) {
    return number_in(node, field) == 0 ? NULL : rewriter->scopes.items[number_in(node, field) - 1];
}

/* ---- Asking the binder ---- */

/* Remembered for each version of the cluster, as "name"'type' for each column. */
sk_columns sk_describe_sql(sk_rewriter *rewriter, const char *sql) {
    sk_arena *arena = rewriter->arena;
    sk_columns columns = {0};
    sk_qualified qualified;
    sk_error ignored;
    if (sql == NULL || !sk_binding_qualify(rewriter->context.binding, arena, sql,
                                           &rewriter->context.session->scope, false, &qualified, &ignored))
        return columns;
    sql = qualified.sql;
    const char *key =
        sk_arena_format(arena, "columns %" PRIu64 " %s", rewriter->context.session->cluster->version, sql);
    const char *known = sk_memo_find(arena, key);
    for (sk_tokens tokens = sk_tokenize(arena, known != NULL ? known : ""); !sk_at_end(&tokens);) {
        const char *name = sk_accept_value(arena, &tokens);
        SK_PUSH(arena, columns, (sk_column){name, sk_accept_value(arena, &tokens)});
    }
    if (known != NULL || !sk_binding_describe(rewriter->context.binding, arena, sql, &columns))
        return columns;
    sk_buffer text = {0};
    SK_EACH (column, columns) {
        sk_buffer_add_identifier(&text, column->name);
        sk_buffer_add_literal(&text, column->type);
    }
    sk_memo_store(key, sk_buffer_finish(&text, arena));
    return columns;
}

typedef struct {
    sk_rewriter *rewriter;
    size_t first;           /* a column of a scope before this one gets a stand-in */
    sk_ast *subject;        /* set when the type of one expression is wanted */
    bool varies;            /* a stand-in was written */
    bool in_table_function; /* whose arguments DuckDB evaluates as it binds */
} probe;

/* Unlike a NULL, DuckDB does not fold it away with the call around it. */
static bool print_stand_in(sk_printer *printer, const char *type) {
    probe *self = printer->context;
    self->varies = true;
    sk_buffer_format(&printer->out, "CAST(%s AS %s)", self->in_table_function ? "NULL" : "error('')", type);
    return true;
}

static bool print_cte(sk_printer *printer, const sk_ast *table, sk_columns columns) {
    SK_EACH (column, columns) {
        sk_print(printer, column == columns.items ? "(SELECT " : ", ");
        print_stand_in(printer, column->type);
        sk_print(printer, " AS ");
        sk_buffer_add_identifier(&printer->out, column->name);
    }
    sk_print(printer, ")");
    sk_print_alias(printer, table, sk_ast_text(table, "table_name"));
    return true;
}

static bool substitute(sk_printer *printer, sk_ast *node) {
    probe *self = printer->context;
    sk_rewriter *rewriter = self->rewriter;
    sk_scope *cte = scope_in(rewriter, node, "cte");
    if (cte != NULL)
        return print_cte(printer, node, sk_scope_columns(rewriter, cte));
    if (sk_ast_is(node, "type", "TABLE_FUNCTION") && !self->in_table_function) {
        self->in_table_function = true;
        sk_print_table(printer, node);
        self->in_table_function = false;
        return true;
    }
    if (sk_ast_is(node, "class", "PARAMETER")) {
        sk_print(printer, "NULL");
        return true;
    }
    const sk_column *column;
    const sk_scope *table = self->first > 0 && sk_ast_is(node, "class", "COLUMN_REF")
                                ? sk_resolve_column(rewriter, node, &column)
                                : NULL;
    bool outside = table != NULL && table->index < self->first;
    bool opaque = self->subject != NULL && node != self->subject &&
                  (sk_ast_flag(node, "varies") ||
                   sk_ast_is(node, "class", "SUBQUERY POSITIONAL_REFERENCE COLUMN_REF") ||
                   sk_ast_is(node, "type", "GROUPING_FUNCTION"));
    const char *type = outside || opaque ? sk_type_text_of(rewriter, node) : NULL;
    return type != NULL && print_stand_in(printer, type);
}

static sk_printer probe_printer(probe *self) {
    return (sk_printer){self->rewriter->arena, .substitute = substitute, .context = self,
                        .without_ctes = true};
}

/* Most queries bind by themselves. Only for the others is it worth finding the columns that they take from
 * outside. */
static sk_columns describe_node(sk_rewriter *rewriter, sk_ast *node, size_t first, bool is_query) {
    sk_columns columns = {0};
    for (int attempt = 0; columns.count == 0 && attempt < (first > 0 ? 2 : 1); attempt++) {
        probe self = {rewriter, attempt == 0 ? 0 : first};
        sk_printer printer = probe_printer(&self);
        sk_print(&printer, is_query ? "" : "SELECT * FROM ");
        (is_query ? sk_print_query : sk_print_table)(&printer, node);
        columns = sk_describe_sql(rewriter, sk_print_finish(&printer));
    }
    return columns;
}

sk_columns sk_query_columns(sk_rewriter *rewriter, sk_ast *query) {
    return describe_node(rewriter, query, number_in(query, "first_scope"), true);
}

/* The parameters of a lambda over a list are an element and its place. Over anything else they have no known
 * type. */
static sk_columns describe_lambda(sk_rewriter *rewriter, const sk_scope *scope) {
    const sk_type *list = sk_type_of(rewriter, sk_ast_child(scope->node, 0));
    const char *element = sk_category_of_type(list) == SK_IS_ARRAY ? list->children.items[0].type->sql : NULL;
    size_t elements = strstr(sk_ast_text(scope->node, "function_name"), "reduce") != NULL ? 2 : 1;
    sk_columns columns = {0};
    for (size_t i = 0; i < SK_MAX(sk_ast_count(scope->parameters, "children"), 1); i++) {
        const sk_ast *name =
            sk_ast_calls(scope->parameters, "row") ? sk_ast_child(scope->parameters, i) : scope->parameters;
        SK_PUSH(rewriter->arena, columns,
                (sk_column){sk_ast_column_name(name), i < elements ? element : "BIGINT"});
    }
    return columns;
}

sk_columns sk_scope_columns(sk_rewriter *rewriter, sk_scope *scope) {
    if (scope->described)
        return scope->columns;
    scope->described = true;
    if (scope->kind == SK_SCOPE_TABLE) {
        scope->columns = describe_node(rewriter, scope->node, scope->first, false);
    } else if (scope->kind == SK_SCOPE_LAMBDA) {
        scope->columns = describe_lambda(rewriter, scope);
    } else if (scope->kind == SK_SCOPE_CTE) {
        sk_ast *query = sk_ast_query(scope->node);
        scope->columns = sk_query_columns(
            rewriter, sk_ast_is(query, "type", "RECURSIVE_CTE_NODE") ? sk_ast_get(query, "left") : query);
        for (size_t i = 0; i < SK_MIN(scope->columns.count, sk_ast_count(scope->node, "aliases")); i++)
            scope->columns.items[i].name = json_string_value(sk_ast_item(scope->node, "aliases", i));
    }
    return scope->columns;
}

/* ---- Names ---- */

static const sk_column *find_column(sk_rewriter *rewriter, sk_scope *scope, const char *name) {
    sk_columns columns = sk_scope_columns(rewriter, scope);
    SK_EACH (column, columns)
        if (strcasecmp(column->name, name) == 0)
            return column;
    return NULL;
}

static const char *name_part(const sk_ast *reference, size_t index) {
    return json_string_value(sk_ast_item(reference, "column_names", index));
}

/* Also gives how many parts of the name it used: the rest are fields of a struct. */
static sk_scope *resolve(sk_rewriter *rewriter, const sk_ast *reference, const sk_column **column,
                         size_t *used) {
    size_t parts = sk_ast_count(reference, "column_names");
    sk_scope *innermost = scope_in(rewriter, reference, "scope");
    *column = NULL;
    for (*used = 2; *used <= parts; ++*used)
        for (sk_scope *scope = innermost; scope != NULL; scope = scope->previous)
            if (scope->kind == SK_SCOPE_TABLE &&
                strcasecmp(scope->name, name_part(reference, *used - 2)) == 0 &&
                (*column = find_column(rewriter, scope, name_part(reference, *used - 1))) != NULL)
                return scope;
    *used = 1;
    for (sk_scope *scope = innermost; scope != NULL; scope = scope->previous) {
        if (scope->kind != SK_SCOPE_CTE &&
            (*column = find_column(rewriter, scope, name_part(reference, 0))) != NULL)
            return scope;
        /* A table whose columns are unknown may have this one. */
        if (scope->kind == SK_SCOPE_TABLE && scope->columns.count == 0)
            return NULL;
    }
    for (sk_scope *scope = innermost; parts == 1 && scope != NULL; scope = scope->previous)
        if (scope->kind == SK_SCOPE_TABLE && strcasecmp(scope->name, name_part(reference, 0)) == 0)
            return scope;
    return NULL;
}

sk_scope *sk_resolve_column(sk_rewriter *rewriter, const sk_ast *reference, const sk_column **column) {
    size_t used;
    return resolve(rewriter, reference, column, &used);
}

static bool is_system_column(const sk_ast *node, const void *rewriter) {
    const sk_column *column;
    const sk_scope *table = sk_ast_is(node, "class", "COLUMN_REF")
                                ? sk_resolve_column((sk_rewriter *)rewriter, node, &column)
                                : NULL;
    return table != NULL && table->system;
}

bool sk_reads_system_column(sk_rewriter *rewriter, const sk_ast *expression) {
    return rewriter->system_tables > 0 && sk_ast_find(expression, is_system_column, rewriter) != NULL;
}

const char *sk_type_of_alias(sk_rewriter *rewriter, const sk_ast *reference) {
    for (const sk_scope *scope = scope_in(rewriter, reference, "scope"); scope != NULL;
         scope = scope->previous)
        for (size_t i = 0; scope->kind == SK_SCOPE_SELECT_LIST && i < number_in(scope->node, "walked_items");
             i++) {
            sk_ast *item = sk_ast_item(scope->node, "select_list", i);
            if (strcasecmp(sk_ast_text(item, "alias"), name_part(reference, 0)) == 0)
                return sk_type_text_of(rewriter, item);
        }
    return NULL;
}

static const char *type_of_row(sk_rewriter *rewriter, sk_columns columns) {
    sk_buffer type = {0};
    SK_EACH (column, columns) {
        sk_buffer_add_text(&type, type.size == 0 ? "STRUCT(" : ", ");
        sk_buffer_add_identifier(&type, column->name);
        sk_buffer_format(&type, " %s", column->type);
    }
    sk_buffer_add_text(&type, ")");
    return sk_buffer_finish(&type, rewriter->arena);
}

static const char *first_type(sk_columns columns) {
    return columns.count > 0 ? columns.items[0].type : NULL;
}

static const char *type_of_column(sk_rewriter *rewriter, sk_ast *reference) {
    const sk_column *column;
    size_t used;
    sk_scope *table = resolve(rewriter, reference, &column, &used);
    if (table == NULL) {
        const char *type = sk_type_of_alias(rewriter, reference);
        const char *name = sk_ast_column_name(reference);
        bool clock = sk_is_listed(
            name,
            "current_date current_time current_timestamp localtime localtimestamp current_user session_user");
        return type != NULL || !clock ? type
                                      : first_type(sk_describe_sql(
                                            rewriter, sk_arena_format(rewriter->arena, "SELECT %s", name)));
    }
    if (column == NULL)
        return type_of_row(rewriter, sk_scope_columns(rewriter, table));
    if (used == sk_ast_count(reference, "column_names") || column->type == NULL)
        return column->type;
    sk_buffer sql = {0};
    sk_buffer_format(&sql, "SELECT (CAST(error('') AS %s))", column->type);
    for (; name_part(reference, used) != NULL; used++) {
        sk_buffer_add_text(&sql, ".");
        sk_buffer_add_identifier(&sql, name_part(reference, used));
    }
    return first_type(sk_describe_sql(rewriter, sk_buffer_finish(&sql, rewriter->arena)));
}

/* Counts down `position` through the tables of one FROM clause, from the first. */
static const char *type_at_position(sk_rewriter *rewriter, sk_scope *scope, unsigned level,
                                    size_t *position) {
    if (scope == NULL || scope->level != level)
        return NULL;
    const char *type = type_at_position(rewriter, scope->previous, level, position);
    sk_columns columns =
        type == NULL && scope->kind == SK_SCOPE_TABLE ? sk_scope_columns(rewriter, scope) : (sk_columns){0};
    if (*position < columns.count)
        return columns.items[*position].type;
    *position -= columns.count;
    return type;
}

/* ---- Expressions ---- */

static const char *find_type(sk_rewriter *rewriter, sk_ast *expression, bool *varies) {
    *varies = true;
    if (sk_ast_is(expression, "class", "COLUMN_REF"))
        return type_of_column(rewriter, expression);
    if (sk_ast_is(expression, "class", "POSITIONAL_REFERENCE")) {
        sk_scope *scope = scope_in(rewriter, expression, "scope");
        return scope == NULL ? NULL
                             : type_at_position(rewriter, scope, scope->level,
                                                &(size_t){number_in(expression, "index") - 1});
    }
    if (sk_ast_is(expression, "subquery_type", "SCALAR"))
        return first_type(sk_query_columns(rewriter, sk_ast_query(expression)));
    if (sk_ast_is(expression, "class", "SUBQUERY COMPARISON CONJUNCTION BETWEEN"))
        return "BOOLEAN";
    if (sk_ast_is(expression, "type", "GROUPING_FUNCTION"))
        return "BIGINT";
    *varies = false;
    const sk_ast *type = sk_ast_get(sk_ast_get(expression, "value"), "type");
    if (sk_ast_is(type, "id", "INTEGER BIGINT DOUBLE VARCHAR"))
        return sk_ast_text(type, "id");
    sk_error ignored;
    if (sk_ast_is(expression, "class", "CAST") &&
        sk_type_parse(sk_ast_text(expression, "target"), &ignored) != NULL)
        return sk_ast_text(expression, "target");
    probe self = {rewriter, SIZE_MAX, expression};
    sk_printer printer = probe_printer(&self);
    sk_print(&printer, "SELECT ");
    sk_print_expression(&printer, expression);
    *varies = self.varies;
    return first_type(sk_describe_sql(rewriter, sk_print_finish(&printer)));
}

const char *sk_type_text_of(sk_rewriter *rewriter, sk_ast *expression) {
    if (sk_ast_get(expression, "result_type") == NULL) {
        bool varies;
        sk_ast_set_text(expression, "result_type", ""); /* an alias may refer to itself */
        const char *type = find_type(rewriter, expression, &varies);
        sk_ast_set_text(expression, "result_type", type != NULL ? type : "");
        json_object_set_new(expression, "varies", json_boolean(varies && type != NULL));
    }
    const char *type = sk_ast_text(expression, "result_type");
    return type[0] != '\0' ? type : NULL;
}

const sk_type *sk_type_of(sk_rewriter *rewriter, sk_ast *expression) {
    const char *text = sk_type_text_of(rewriter, expression);
    sk_error ignored;
    return text != NULL ? sk_type_parse(text, &ignored) : NULL;
}

sk_category sk_category_of_type(const sk_type *type) {
    static const sk_category categories[SK_KIND_UNION + 1] = {
        [SK_KIND_UNKNOWN] = SK_IS_UNTYPED,
        [SK_KIND_BOOLEAN] = SK_IS_BOOLEAN,
        [SK_KIND_TINYINT] = SK_IS_INTEGER,
        [SK_KIND_UTINYINT] = SK_IS_INTEGER,
        [SK_KIND_SMALLINT] = SK_IS_INTEGER,
        [SK_KIND_USMALLINT] = SK_IS_INTEGER,
        [SK_KIND_INTEGER] = SK_IS_INTEGER,
        [SK_KIND_UINTEGER] = SK_IS_INTEGER,
        [SK_KIND_BIGINT] = SK_IS_INTEGER,
        [SK_KIND_UBIGINT] = SK_IS_NUMERIC,
        [SK_KIND_HUGEINT] = SK_IS_NUMERIC,
        [SK_KIND_DECIMAL] = SK_IS_NUMERIC,
        [SK_KIND_FLOAT] = SK_IS_FLOAT,
        [SK_KIND_DOUBLE] = SK_IS_FLOAT,
        [SK_KIND_VARCHAR] = SK_IS_TEXT,
        [SK_KIND_ENUM] = SK_IS_TEXT,
        [SK_KIND_JSON] = SK_IS_JSON,
        [SK_KIND_BLOB] = SK_IS_BYTEA,
        [SK_KIND_DATE] = SK_IS_DATE,
        [SK_KIND_TIME] = SK_IS_TIME,
        [SK_KIND_TIMESTAMP_S] = SK_IS_TIMESTAMP,
        [SK_KIND_TIMESTAMP_MS] = SK_IS_TIMESTAMP,
        [SK_KIND_TIMESTAMP] = SK_IS_TIMESTAMP,
        [SK_KIND_TIMESTAMP_NS] = SK_IS_TIMESTAMP,
        [SK_KIND_TIMESTAMP_TZ] = SK_IS_TIMESTAMPTZ,
        [SK_KIND_INTERVAL] = SK_IS_INTERVAL,
        [SK_KIND_LIST] = SK_IS_ARRAY,
        [SK_KIND_ARRAY] = SK_IS_ARRAY,
        [SK_KIND_STRUCT] = SK_IS_ROW,
    };
    return type != NULL && categories[type->kind] != 0 ? categories[type->kind] : SK_IS_OTHER;
}

bool sk_is_untyped(const sk_ast *expression) {
    return sk_ast_string(expression) != NULL || sk_ast_is(expression, "class", "PARAMETER") ||
           sk_ast_flag(sk_ast_get(expression, "value"), "is_null");
}

void sk_note_undecided(sk_rewriter *rewriter, sk_ast *expression) {
    if (rewriter->undecided == NULL) {
        sk_printer printer = {rewriter->arena};
        sk_print_expression(&printer, expression);
        rewriter->undecided = sk_print_finish(&printer);
    }
}

sk_category sk_category_of(sk_rewriter *rewriter, sk_ast *expression) {
    if (sk_is_untyped(expression))
        return SK_IS_UNTYPED;
    if (sk_ast_calls(expression, "row"))
        return SK_IS_ROW;
    if (sk_type_text_of(rewriter, expression) != NULL)
        return sk_category_of_type(sk_type_of(rewriter, expression));
    if (rewriter->postgres)
        sk_note_undecided(rewriter, expression);
    return 0;
}
