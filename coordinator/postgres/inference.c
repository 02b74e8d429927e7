/*
 * Most parameters get their types from rules/parameters.c, by PostgreSQL's rules. For the rest, such as a
 * function's arguments, the binder is asked. It gives up on the whole statement at one that it cannot infer,
 * so they are tried together, then one at a time, then with each likely type.
 */
#include "coordinator/postgres/inference.h"

#include "coordinator/postgres/parameters.h"
#include "coordinator/postgres/rules/order.h"

enum {
    MOST_TRIED_ALONE = 32,
    MOST_TOKENS_TRIED = 8000, /* each try binds the whole statement, so a long one gets fewer */
};

/* A numeric comes before an integer, since it takes every value that the client may have in mind. */
static const struct {
    uint32_t oid;
    bool array;
} LIKELY[] = {
    {SK_OID_TEXT}, {SK_OID_NUMERIC},    {SK_OID_INT4},       {SK_OID_INTERVAL},   {SK_OID_TIMESTAMP},
    {SK_OID_BOOL}, {SK_OID_TEXT, true}, {SK_OID_INT8, true}, {SK_OID_DATE, true}, {SK_OID_UUID, true},
};

typedef struct {
    const sk_dialect_context *context;
    sk_arena *arena;
    sk_tokens tokens;
    sk_numbers types;
    sk_error *error;
} inference;

/* Which parameters an attempt keeps; the others are NULL. Any other value keeps that one, as $1. */
#define KEEP_ALL SIZE_MAX
#define KEEP_NONE (SIZE_MAX - 1)

static bool is_resolved(duckdb_logical_type type) {
    duckdb_type id = type == NULL ? DUCKDB_TYPE_INVALID : duckdb_get_type_id(type);
    return id != DUCKDB_TYPE_INVALID && id != DUCKDB_TYPE_ANY;
}

/* Errors have their position in `sql`. */
static duckdb_prepared_statement prepare(const sk_dialect_context *context, sk_arena *arena, const char *sql,
                                         sk_error *error) {
    sk_rewritten rewritten;
    sk_qualified query;
    duckdb_prepared_statement statement = NULL;
    if (!sk_dialect_rewrite(arena, context, sql, &rewritten, error)) {
        return NULL;
    }
    if (sk_binding_qualify(context->binding, arena, rewritten.sql, &context->session->scope, false, &query,
                           error)) {
        if (!sk_binding_check(context->binding, query.sql, error)) {
            error->position = error->position == 0 ? 0 : sk_qualified_position(&query, error->position);
        } else if (duckdb_prepare(sk_binding_connection(context->binding), query.sql, &statement) ==
                   DuckDBSuccess) {
            return statement;
        } else {
            sk_fail_engine(error, duckdb_prepare_error(statement));
            duckdb_destroy_prepare(&statement);
        }
    }
    error->position = sk_rewritten_position(&rewritten, error->position);
    return NULL;
}

/* Returns NULL if the statement does not bind. */
static duckdb_prepared_statement attempt(const inference *self, size_t kept) {
    sk_arena *scratch = sk_arena_create();
    for (sk_token *token = self->tokens.next; token != self->tokens.end; token++) {
        size_t index =
            token->kind == SK_TOKEN_PARAMETER ? sk_parameter_index(self->tokens.text, token) : SIZE_MAX;
        token->replacement = NULL;
        if (index < self->types.count) {
            const char *value = kept == KEEP_ALL ? sk_arena_format(scratch, "$%zu", index + 1)
                                : kept == index  ? "$1"
                                                 : "NULL";
            token->replacement =
                sk_arena_format(scratch, " %s ", sk_parameter_cast(scratch, value, self->types.items[index]));
        }
    }
    duckdb_prepared_statement statement =
        prepare(self->context, scratch, sk_render(scratch, self->tokens, SIZE_MAX), self->error);
    if (statement == NULL && self->error->position > 0) {
        self->error->position = sk_original_position(self->tokens, self->error->position);
    }
    sk_arena_destroy(scratch);
    return statement;
}

static uint32_t inferred_type(duckdb_prepared_statement statement, size_t number) {
    duckdb_logical_type type = statement == NULL ? NULL : duckdb_param_logical_type(statement, number);
    uint32_t oid = is_resolved(type) && duckdb_get_type_id(type) != DUCKDB_TYPE_SQLNULL
                       ? sk_field_of_type(type).type_oid
                       : 0;
    duckdb_destroy_logical_type(&type);
    return oid;
}

static void infer_alone(const inference *self, size_t index) {
    uint32_t *type = &self->types.items[index];
    duckdb_prepared_statement statement = attempt(self, index);
    *type = inferred_type(statement, 1);
    duckdb_destroy_prepare(&statement);
    for (size_t i = 0; *type == 0 && i < SK_COUNT(LIKELY); i++) {
        *type = LIKELY[i].array ? sk_wire_type_find(LIKELY[i].oid)->array_oid : LIKELY[i].oid;
        statement = attempt(self, index);
        *type = statement != NULL ? *type : 0;
        duckdb_destroy_prepare(&statement);
    }
}

static void infer_parameters(const inference *self) {
    duckdb_prepared_statement statement = attempt(self, KEEP_ALL);
    for (size_t i = 0; i < self->types.count; i++) {
        self->types.items[i] =
            self->types.items[i] != 0 ? self->types.items[i] : inferred_type(statement, i + 1);
    }
    duckdb_destroy_prepare(&statement);
    size_t most = SK_MIN(MOST_TRIED_ALONE, MOST_TOKENS_TRIED / (self->tokens.end - self->tokens.next));
    for (size_t i = 0, tried = 0; i < self->types.count; i++) {
        if (self->types.items[i] == 0 && tried++ < most) {
            infer_alone(self, i);
        }
    }
}

static bool describe(const inference *self, size_t kept, sk_fields *fields) {
    duckdb_prepared_statement statement = attempt(self, kept);
    bool resolved = statement != NULL;
    for (idx_t i = 0; resolved && i < duckdb_prepared_statement_column_count(statement); i++) {
        duckdb_logical_type type = duckdb_prepared_statement_column_logical_type(statement, i);
        resolved =
            is_resolved(type) ||
            sk_fail(self->error, "42P18", "the columns cannot be known before the parameters have values");
        duckdb_destroy_logical_type(&type);
    }
    if (resolved) {
        *fields = sk_rows_describe(self->arena, statement);
    }
    duckdb_destroy_prepare(&statement);
    return resolved;
}

/* NULLs are the last resort for the columns, since DuckDB folds some calls on NULL into an untyped NULL. */
bool sk_infer_types(const sk_dialect_context *context, sk_arena *arena, const char *sql, sk_numbers types,
                    sk_fields *fields, sk_error *error) {
    sk_error last;
    inference self = {context, arena, sk_tokenize(arena, sql), types, &last};
    sk_dialect_context inferring = *context;
    inferring.parameter_types = types;
    sk_rewritten unused;
    if (sk_numbers_contain(types, 0) &&
        sk_dialect_apply(arena, &inferring, sk_dialect_rules, sql, &unused, &last) &&
        sk_numbers_contain(types, 0)) {
        infer_parameters(&self);
    }
    if (describe(&self, KEEP_ALL, fields) || describe(&self, KEEP_NONE, fields)) {
        return true;
    }
    *error = last;
    return false;
}

static bool have_types(sk_fields fields, sk_numbers types) {
    bool same = fields.count == types.count;
    for (size_t i = 0; same && i < fields.count; i++) {
        same = fields.items[i].type_oid == types.items[i];
    }
    return same;
}

const char *sk_cast_as_described(const sk_dialect_context *context, sk_arena *arena,
                                 const sk_statement *statement, const sk_described_query *described) {
    sk_numbers wanted = described->result_types;
    sk_fields now;
    sk_error ignored;
    if (statement->fields.count != wanted.count || have_types(statement->fields, wanted) ||
        !sk_infer_types(context, arena, described->sql, SK_CLONE(arena, described->parameter_types), &now,
                        &ignored) ||
        !have_types(now, wanted)) {
        return NULL;
    }
    sk_buffer sql = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        uint32_t own = statement->fields.items[i].type_oid;
        const char *column = sk_arena_format(arena, "#%zu", i + 1);
        /* No DECIMAL holds every floating-point value, so that difference stays, and fails the statement. */
        if (wanted.items[i] == SK_OID_NUMERIC &&
            (own == SK_OID_INT8 || own == SK_OID_INT4 || own == SK_OID_INT2)) {
            column = sk_arena_format(arena, "CAST(%s AS HUGEINT)", column);
        } else if (wanted.items[i] != own && wanted.items[i] != SK_OID_NUMERIC) {
            column = sk_parameter_cast(arena, column, wanted.items[i]);
        }
        sk_buffer_format(&sql, "%s%s AS ", i == 0 ? "SELECT " : ", ", column);
        sk_buffer_add_identifier(&sql, now.items[i].name);
    }
    sk_buffer_format(&sql, " FROM (%s\n)", statement->sql);
    return sk_buffer_finish(&sql, arena);
}
