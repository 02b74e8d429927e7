#include "coordinator/system/functions.h"

#include "coordinator/system/activity.h"
#include "coordinator/system/definitions.h"
#include "coordinator/system/details.h"
#include "coordinator/system/privileges.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* skein_lookup(property, oid). A subquery would do, but not in an outer join's condition or in FROM. */

/* The schemas of the search path that exist, as JSON. */
static const char *print_path(sk_system_state *state, sk_arena *arena) {
    json_t *path = json_array();
    SK_EACH (schema, state->scope.path)
        if (sk_object_oid(sk_system_objects_of(state)->schemas, *schema) != 0)
            json_array_append_new(path, json_string(*schema));
    char *text = json_dumps(path, 0);
    const char *kept = sk_arena_text(arena, text);
    free(text);
    json_decref(path);
    return kept;
}

static const char *look_up(sk_system_state *state, sk_arena *arena, const char *property, uint32_t oid) {
    if (strcmp(property, "user") == 0)
        return state->user;
    if (strcmp(property, "path") == 0)
        return print_path(state, arena);
    const sk_system_relation *relation = sk_relation_with_oid(state, oid);
    const char *schema = relation == NULL ? sk_object_name(sk_system_objects_of(state)->schemas, oid) : NULL;
    if (relation == NULL)
        return schema != NULL && strcmp(property, "comment 0") == 0 ? sk_schema_comment(state, arena, schema)
                                                                    : NULL;
    /* These two end in the number of a column, or 0 for the whole. */
    size_t number = strtoul(property + strcspn(property, " "), NULL, 10);
    if (strncmp(property, "comment ", strlen("comment ")) == 0) {
        sk_relation_details details = sk_details_of(state, arena, relation);
        return number == 0                       ? details.comment
               : number <= details.columns.count ? details.columns.items[number - 1].comment
                                                 : NULL;
    }
    if (strncmp(property, "index ", strlen("index ")) == 0) {
        sk_index_details index = sk_index_details_of(state, arena, relation);
        return number == 0                  ? index.definition
               : number <= index.keys.count ? index.keys.items[number - 1]
                                            : NULL;
    }
    if (strcmp(property, "visible") == 0)
        return sk_relation_named(state, NULL, relation->name) == relation ? "true" : "false";
    if (strcmp(property, "definition") == 0)
        return relation->view != NULL ? sk_view_definition(state, arena, relation->view) : NULL;
    return sk_arena_format(arena, "%" PRIu64,
                           sk_system_may_measure(state, relation->table) ? relation->table->bytes : 0);
}

static void read_property(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    sk_system_state *state = sk_system_current();
    if (state == NULL) {
        duckdb_scalar_function_set_error(info, "the system tables cannot be read here");
        return;
    }
    duckdb_string_t *name = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));
    duckdb_vector oids = duckdb_data_chunk_get_vector(input, 1);
    sk_arena *arena = sk_arena_create();
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); row++) {
        const char *property =
            sk_arena_text_n(arena, duckdb_string_t_data(&name[row]), duckdb_string_t_length(name[row]));
        const char *value =
            duckdb_validity_row_is_valid(duckdb_vector_get_validity(oids), row)
                ? look_up(state, arena, property, ((const uint32_t *)duckdb_vector_get_data(oids))[row])
                : NULL;
        if (value != NULL)
            duckdb_vector_assign_string_element(output, row, value);
        else
            sk_vector_set_null(output, row);
    }
    sk_arena_destroy(arena);
}

/* ---- The macros ---- */

#define CATALOG SK_CATALOG_SCHEMA "."
#define PROPERTY(name) "skein_lookup('" name "', x::regclass::UINTEGER)"
/* A cast cannot say when it is bound that the statement must run on the coordinator, so a call of ours does.
 */
#define LOCAL(value) "CASE WHEN skein_lookup('user', 0) IS NOT NULL THEN " value " END"
#define REG_TYPE(name)                                                                                       \
    {name " ", "(x) AS " LOCAL("x::" name)}, {                                                               \
        "to_" name " ", "(x) AS " LOCAL("TRY_CAST(x::TEXT AS " name ")")                                     \
    }
#define NUMBERED(name, number) "skein_lookup(concat('" name " ', " number "), x::regclass::UINTEGER)"
#define OWNER CATALOG "quote_ident(" CATALOG "pg_get_userbyid(y)::TEXT)"
#define NO_TEXT "NULL::TEXT"
#define GRANTED "(x, y) AS true, (x, y, z) AS true"
/* See privileges.c. The role comes first, if it is given. */
#define HOLDS(kind, role, oid, detail)                                                                       \
    "skein_holds(json_array('" kind "', " role ", p, " detail "), " oid "::UINTEGER)::BOOL"
#define HAS(kind, oid, detail)                                                                               \
    "(x, p) AS " HOLDS(kind, "NULL", oid, detail) ", (r, x, p) AS " HOLDS(kind, "r", oid, detail)

/* clang-format off */
static const struct {
    const char *names; /* each followed by a space */
    const char *definition;
} FUNCTIONS[] = {
    REG_TYPE("regtype"),
    {"format_type ",
     "(x, m) AS CASE WHEN m >= 4 AND x IN (1700, 1231) THEN"
     " printf('numeric(%d,%d)%s', (m::INT - 4) >> 16, (m::INT - 4) & 65535, if(x = 1231, '[]', ''))"
     " WHEN m >= 4 AND x IN (1042, 1043, 1014, 1015) THEN"
     " printf('character%s(%d)%s', if(x IN (1043, 1015), ' varying', ''), m::INT - 4, if(x < 1042, '[]', ''))"
     " ELSE regexp_replace(" CATALOG "regtype(x)::TEXT, '^[0-9]+$', '?' || '?' || '?') END"},
    REG_TYPE("regclass"),
    REG_TYPE("regproc"),
    REG_TYPE("regnamespace"),
    REG_TYPE("regrole"),
    {"pg_get_viewdef ", "(x, pretty := false) AS " PROPERTY("definition")},
    {"pg_table_is_visible ", "(x) AS " PROPERTY("visible") "::BOOLEAN"},
    {"pg_table_size pg_total_relation_size ", "(x) AS " PROPERTY("bytes") "::BIGINT"},
    {"pg_relation_size ", "(x, fork := 'main') AS if(fork = 'main', " CATALOG "pg_table_size(x), 0)"},
    {"pg_indexes_size pg_stat_get_numscans ", "(x) AS 0::BIGINT"},
    {"pg_database_size ", "(x) AS (SELECT coalesce(sum(bytes), 0)::BIGINT FROM skein.tables)"},
    {"pg_size_pretty ", "(x) AS format_bytes(x::BIGINT)"},
    {"pg_get_userbyid ", "(x) AS " SK_ACCESS("'role'", "x") "::pg_name"},
    {"pg_char_to_encoding ", "(x) AS if(upper(x) = 'UTF8', 6, -1)"},
    {"pg_encoding_to_char ", "(x) AS 'UTF8'"},
    {"pg_client_encoding getdatabaseencoding ", "() AS 'UTF8'"},
    {"pg_type_is_visible pg_function_is_visible pg_collation_is_visible pg_operator_is_visible "
     "pg_opclass_is_visible pg_statistics_obj_is_visible ", "(x) AS true"},
    {"pg_relation_is_publishable pg_is_other_temp_schema ", "(x) AS false"},
    {"pg_is_in_recovery ", "() AS false"},
    {"pg_my_temp_schema ", "() AS 0::pg_oid"},
    {"has_table_privilege ", HAS("table", "x::regclass", "NULL")},
    {"has_any_column_privilege ", HAS("any column", "x::regclass", "NULL")},
    {"has_column_privilege ",
     "(x, c, p) AS " HOLDS("column", "NULL", "x::regclass", "c") ", (r, x, c, p) AS " HOLDS("column", "r", "x::regclass", "c")},
    {"has_schema_privilege ", HAS("schema", "x::regnamespace", "NULL")},
    {"has_database_privilege ", HAS("database", "16383", "NULL")},
    {"has_function_privilege ", HAS("function", "split_part(x::TEXT, '(', 1)::regproc", "NULL")},
    {"pg_has_role ", HAS("role", "0", "x")},
    {"has_sequence_privilege has_type_privilege ", GRANTED},
    {"pg_advisory_unlock_all ", "() AS ''"}, /* no advisory lock can be taken */
    {"pg_cancel_backend ", "(x) AS skein_signal(x::BIGINT, false)"},
    {"pg_terminate_backend ", "(x, timeout := 0) AS skein_signal(x::BIGINT, true)"},
    {"pg_get_expr ", "(x, y, pretty := false) AS x::TEXT"},
    {"pg_get_indexdef ", "(x, y := 0, pretty := false) AS " NUMBERED("index", "y")},
    {"pg_get_constraintdef pg_get_triggerdef pg_get_ruledef ", "(x, pretty := false) AS " NO_TEXT},
    {"pg_get_function_result pg_get_function_arguments pg_get_function_identity_arguments pg_get_functiondef "
     "pg_get_function_sqlbody "
     "pg_get_statisticsobjdef pg_get_statisticsobjdef_columns pg_get_partkeydef pg_get_partition_constraintdef ",
     "(x) AS " NO_TEXT},
    {"pg_get_serial_sequence shobj_description ", "(x, y) AS " NO_TEXT},
    {"col_description ", "(x, y) AS " NUMBERED("comment", "y")},
    {"obj_description ", "(x, y := '') AS " PROPERTY("comment 0")},
    {"pg_partition_ancestors ", "(x) AS unnest([]::regclass[])"},
    {"pg_partition_root ", "(x) AS NULL::regclass"},
    {"pg_tablespace_size ", "(x) AS " CATALOG "pg_database_size(x)"},
    {"pg_tablespace_location ", "(x) AS ''"},
    {"current_schemas ", 
     "(x) AS if(x, ['pg_catalog'], []) || skein_lookup('path', 0)::JSON::TEXT[]"},
    {"quote_ident ",
     "(x) AS CASE WHEN regexp_full_match(x, '[a-z_][a-z0-9_]*') THEN x ELSE '\"' || replace(x, '\"', '\"\"') || '\"' END"},
    {"acldefault ",
     "(x, y) AS [printf('%s/%s', replace(entry, '@', " OWNER "), " OWNER ") FOR entry IN CASE x::TEXT"
     " WHEN 'r' THEN ['@=arwdDxt'] WHEN 's' THEN ['@=rwU'] WHEN 'n' THEN ['@=UC'] WHEN 't' THEN ['@=C']"
     " WHEN 'L' THEN ['@=rw'] WHEN 'F' THEN ['@=U'] WHEN 'S' THEN ['@=U'] WHEN 'd' THEN ['=Tc', '@=CTc']"
     " WHEN 'f' THEN ['=X', '@=X'] WHEN 'l' THEN ['=U', '@=U'] WHEN 'T' THEN ['=U', '@=U'] ELSE [] END]"},
    {"array_upper ", "(x, y) AS nullif(len(x), 0)"},
    {"_pg_expandarray ", "(a) AS unnest(list_transform(a, lambda element, place: {x: element, n: place::INT}))"},
};
/* clang-format on */

bool sk_pg_catalog_has_function(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < SK_COUNT(FUNCTIONS); i++)
        for (const char *at = FUNCTIONS[i].names; *at != '\0'; at = strchr(at, ' ') + 1)
            if (strncasecmp(at, name, length) == 0 && at[length] == ' ')
                return true;
    return false;
}

bool sk_pg_catalog_functions_create(duckdb_connection connection, sk_error *error) {
    static const sk_system_function LOOKUP = {
        "skein_lookup", {DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_UINTEGER}, DUCKDB_TYPE_VARCHAR, read_property};
    if (!sk_system_function_register(connection, &LOOKUP, error) ||
        !sk_signal_function_register(connection, error))
        return false;
    sk_buffer sql = {0};
    for (size_t i = 0; i < SK_COUNT(FUNCTIONS); i++)
        for (const char *at = FUNCTIONS[i].names; *at != '\0'; at = strchr(at, ' ') + 1)
            sk_buffer_format(&sql, "CREATE MACRO " CATALOG "%.*s%s;", (int)strcspn(at, " "), at,
                             FUNCTIONS[i].definition);
    return sk_system_define(connection, &sql, error);
}
