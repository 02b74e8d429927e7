/* The base tables under pg_catalog and information_schema. */
#include "coordinator/system/base.h"

#include "coordinator/system/objects.h"

static void fill_session(sk_system_state *state, sk_system_rows *rows) {
    sk_system_add_text(rows, state->user);
    sk_system_add_text(rows, state->scope.database);
}

static void fill_settings(sk_system_state *state, sk_system_rows *rows) {
    sk_error ignored;
    sk_variables defaults = sk_variables_defaults();
    for (size_t i = 0; sk_variable_name(i) != NULL; i++) {
        sk_system_add_text(rows, sk_variable_name(i));
        sk_system_add_text(rows,
                           sk_variables_show(&state->variables, rows->arena, sk_variable_name(i), &ignored));
        sk_system_add_text(rows, sk_variables_show(&defaults, rows->arena, sk_variable_name(i), &ignored));
        sk_system_add_text(rows, sk_variable_description(i));
    }
}

static void add_objects(sk_system_rows *rows, sk_named_objects objects) {
    SK_EACH (object, objects) {
        sk_system_add_number(rows, object->oid);
        sk_system_add_text(rows, object->name);
    }
}

static void fill_schemas(sk_system_state *state, sk_system_rows *rows) {
    add_objects(rows, sk_system_objects_of(state)->schemas);
}

static void fill_functions(sk_system_state *state, sk_system_rows *rows) {
    add_objects(rows, sk_system_objects_of(state)->functions);
}

/* The columns of a view are known only if the statement might read them. */
static sk_fields fields_of(const sk_system_state *state, const sk_system_relation *relation,
                           sk_arena *arena) {
    sk_fields fields = {0};
    if (relation->view != NULL && state->view_fields != NULL)
        return state->view_fields[relation->view - state->cluster->views.items];
    for (size_t i = 0; relation->table != NULL && i < relation->table->columns.count; i++) {
        const sk_column *column = &relation->table->columns.items[i];
        SK_PUSH(arena, fields, sk_field_of_sql(column->type));
        fields.items[i].name = column->name;
    }
    return fields;
}

static void fill_relations(sk_system_state *state, sk_system_rows *rows) {
    const sk_system_objects *objects = sk_system_objects_of(state);
    SK_EACH (relation, objects->relations) {
        const sk_table *table = relation->table;
        if (table == NULL && relation->view == NULL)
            continue;
        sk_system_add_text(rows, relation->schema);
        sk_system_add_text(rows, relation->name);
        sk_system_add_text(rows, sk_arena_text_n(rows->arena, &relation->kind, 1));
        SK_SYSTEM_ADD_COUNTS(rows, relation->oid, sk_object_oid(objects->schemas, relation->schema),
                             table != NULL ? table->rows : 0,
                             table != NULL ? table->columns.count
                                           : fields_of(state, relation, rows->arena).count);
    }
}

static void fill_columns(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (relation, sk_system_objects_of(state)->relations) {
        sk_fields fields = fields_of(state, relation, rows->arena);
        for (size_t i = 0; i < fields.count; i++) {
            sk_system_add_text(rows, fields.items[i].name);
            SK_SYSTEM_ADD_COUNTS(rows, relation->oid, i + 1, fields.items[i].type_oid);
            sk_system_add_number(rows, fields.items[i].type_modifier);
        }
    }
}

static void fill_types(sk_system_state *state, sk_system_rows *rows) {
    (void)state;
    const sk_wire_type *type;
    for (size_t i = 0; (type = sk_wire_type_at(i)) != NULL; i++) {
        sk_system_add_text(rows, type->name);
        sk_system_add_text(rows, type->functions);
        sk_system_add_text(rows, sk_arena_text_n(rows->arena, &type->category, 1));
        sk_system_add_number(rows, type->size);
        SK_SYSTEM_ADD_COUNTS(rows, type->oid, 0, type->array_oid);

        sk_system_add_text(rows, sk_arena_format(rows->arena, "_%s", type->name));
        sk_system_add_text(rows, "array_");
        sk_system_add_text(rows, "A");
        sk_system_add_number(rows, -1);
        SK_SYSTEM_ADD_COUNTS(rows, type->array_oid, type->oid, 0);
    }
}

/* Some are read inside macros, where a name that a caller's table also has would capture the argument. */
/* clang-format off */
const sk_base_table sk_catalog_base_tables[] = {
    {SK_CATALOG_SCHEMA ".base_session", "session_user_name TEXT, session_database TEXT", fill_session},
    {SK_CATALOG_SCHEMA ".base_settings",
     "setting_name TEXT, setting_value TEXT, setting_default TEXT, setting_description TEXT", fill_settings},
    {SK_CATALOG_SCHEMA ".base_schemas", "schema_oid BIGINT, schema_title TEXT", fill_schemas},
    {SK_CATALOG_SCHEMA ".base_functions", "function_oid BIGINT, function_name TEXT", fill_functions},
    {SK_CATALOG_SCHEMA ".base_relations",
     "relation_schema TEXT, relation_name TEXT, relation_kind TEXT, relation_oid BIGINT, relation_namespace BIGINT, "
     "relation_rows BIGINT, relation_width SMALLINT", fill_relations},
    {SK_CATALOG_SCHEMA ".base_columns",
     "column_title TEXT, column_relation BIGINT, column_number SMALLINT, column_type BIGINT, column_modifier INT",
     fill_columns, .longest = true},
    {SK_CATALOG_SCHEMA ".base_types",
     "type_name TEXT, type_functions TEXT, type_category TEXT, type_size SMALLINT, type_oid BIGINT, "
     "type_element BIGINT, type_array BIGINT", fill_types},
    {0},
};
/* clang-format on */
