#include "coordinator/system/types.h"

#include "coordinator/system/base.h"
#include "coordinator/system/names.h"
#include "skein/binder.h"

#include <stdlib.h>
#include <string.h>

static bool is_null(duckdb_vector input, duckdb_vector output, idx_t row) {
    bool null = !duckdb_validity_row_is_valid(duckdb_vector_get_validity(input), row);
    if (null)
        sk_vector_set_null(output, row);
    return null;
}

/* A name means something only on the coordinator, and in a session. */
static sk_system_state *state_for(duckdb_function_info info) {
    sk_binder_mark_local();
    if (sk_system_current() == NULL)
        duckdb_cast_function_set_error(info, "the system tables cannot be read here");
    return sk_system_current();
}

static bool read_oid(sk_system_state *state, sk_arena *arena, const sk_reg_type *type, const char *text,
                     uint32_t *oid, sk_error *error) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (strcmp(text, "-") == 0 || (end != text && *end == '\0' && number <= UINT32_MAX)) {
        *oid = (uint32_t)number;
        return true;
    }
    *oid = type->find(state, arena, text);
    return *oid != 0 || sk_fail(error, type->missing_state, "%s \"%s\" does not exist", type->noun, text);
}

static bool cast_from_name(duckdb_function_info info, idx_t count, duckdb_vector input,
                           duckdb_vector output) {
    sk_system_state *state = state_for(info);
    duckdb_string_t *names = duckdb_vector_get_data(input);
    uint32_t *oids = duckdb_vector_get_data(output);
    sk_arena *arena = sk_arena_create();
    bool all = state != NULL;
    for (idx_t row = 0; state != NULL && row < count; row++) {
        sk_error error;
        if (is_null(input, output, row) || read_oid(state, arena, duckdb_cast_function_get_extra_info(info),
                                                    sk_arena_text_n(arena, duckdb_string_t_data(&names[row]),
                                                                    duckdb_string_t_length(names[row])),
                                                    &oids[row], &error))
            continue;
        char *carried = sk_error_for_engine(&error);
        duckdb_cast_function_set_row_error(info, carried, row, output);
        free(carried);
        all = false;
    }
    sk_arena_destroy(arena);
    return all;
}

static bool cast_to_name(duckdb_function_info info, idx_t count, duckdb_vector input, duckdb_vector output) {
    sk_system_state *state = state_for(info);
    const sk_reg_type *type = duckdb_cast_function_get_extra_info(info);
    const uint32_t *oids = duckdb_vector_get_data(input);
    sk_arena *arena = sk_arena_create();
    for (idx_t row = 0; state != NULL && row < count; row++) {
        if (is_null(input, output, row))
            continue;
        const char *name = oids[row] == 0 ? "-" : type->print(state, arena, oids[row]);
        duckdb_vector_assign_string_element(output, row,
                                            name != NULL ? name : sk_arena_format(arena, "%u", oids[row]));
    }
    sk_arena_destroy(arena);
    return state != NULL;
}

static bool copy_text(duckdb_function_info info, idx_t count, duckdb_vector input, duckdb_vector output) {
    (void)info;
    duckdb_string_t *texts = duckdb_vector_get_data(input);
    for (idx_t row = 0; row < count; row++)
        if (!is_null(input, output, row))
            duckdb_vector_assign_string_element_len(output, row, duckdb_string_t_data(&texts[row]),
                                                    duckdb_string_t_length(texts[row]));
    return true;
}

static bool widen_oid(duckdb_function_info info, idx_t count, duckdb_vector input, duckdb_vector output) {
    (void)info;
    const uint32_t *oids = duckdb_vector_get_data(input);
    int64_t *numbers = duckdb_vector_get_data(output);
    for (idx_t row = 0; row < count; row++)
        numbers[row] = is_null(input, output, row) ? 0 : oids[row];
    return true;
}

typedef struct {
    duckdb_type id;
    const char *alias; /* or NULL */
} type_name;

static duckdb_logical_type make_type(type_name name) {
    duckdb_logical_type type = duckdb_create_logical_type(name.id);
    if (name.alias != NULL)
        duckdb_logical_type_set_alias(type, name.alias);
    return type;
}

/* A cast without a `reg` is implicit, so that the engine's functions take the type. */
static bool add_cast(duckdb_connection connection, type_name from, type_name to,
                     duckdb_cast_function_t function, const sk_reg_type *reg) {
    duckdb_logical_type source = make_type(from);
    duckdb_logical_type target = make_type(to);
    duckdb_cast_function cast = duckdb_create_cast_function();
    duckdb_cast_function_set_source_type(cast, source);
    duckdb_cast_function_set_target_type(cast, target);
    duckdb_cast_function_set_function(cast, function);
    duckdb_cast_function_set_extra_info(cast, (void *)reg, NULL);
    duckdb_cast_function_set_implicit_cast_cost(cast, reg == NULL ? 1 : -1);
    bool added = duckdb_register_cast_function(connection, cast) == DuckDBSuccess;
    duckdb_destroy_cast_function(&cast);
    duckdb_destroy_logical_type(&source);
    duckdb_destroy_logical_type(&target);
    return added;
}

static const type_name TEXT = {DUCKDB_TYPE_VARCHAR};
static const type_name NAME = {DUCKDB_TYPE_VARCHAR, "pg_name"};

static bool add_type(duckdb_connection connection, type_name name) {
    duckdb_logical_type type = make_type(name);
    bool added = duckdb_register_logical_type(connection, type, NULL) == DuckDBSuccess;
    duckdb_destroy_logical_type(&type);
    return added && (name.id == DUCKDB_TYPE_VARCHAR
                         ? add_cast(connection, name, TEXT, copy_text, NULL)
                         : add_cast(connection, name, (type_name){DUCKDB_TYPE_BIGINT}, widen_oid, NULL));
}

bool sk_catalog_types_register(duckdb_connection connection, sk_error *error) {
    bool added = add_type(connection, NAME) &&
                 add_type(connection, (type_name){DUCKDB_TYPE_VARCHAR, "pg_char"}) &&
                 add_type(connection, (type_name){DUCKDB_TYPE_UINTEGER, "pg_oid"});
    for (const sk_reg_type *reg = sk_reg_types; added && reg->type != NULL; reg++) {
        type_name name = {DUCKDB_TYPE_UINTEGER, reg->type};
        added = add_type(connection, name) && add_cast(connection, TEXT, name, cast_from_name, reg) &&
                add_cast(connection, NAME, name, cast_from_name, reg) &&
                add_cast(connection, name, TEXT, cast_to_name, reg) &&
                add_cast(connection, name, NAME, cast_to_name, reg);
    }
    return added || sk_fail(error, SK_STATE_INTERNAL, "the catalog's types could not be registered");
}
