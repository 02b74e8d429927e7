#include "coordinator/system/definitions.h"

/* clang-format off */
const sk_catalog_relation sk_information_relations[] = {
    {"character_sets", 0,
     "character_set_catalog name, character_set_schema name, character_set_name name, "
     "character_repertoire name, form_of_use name, default_collate_catalog name, "
     "default_collate_schema name, default_collate_name name",
     "SELECT 'UTF8' AS character_set_name, 'UCS' AS character_repertoire, "
     "'UTF8' AS form_of_use FROM" SK_BASE("session")},
    {"columns", 0,
     "table_catalog name, table_schema name, table_name name, column_name name, ordinal_position int4, "
     "column_default varchar, is_nullable varchar, data_type varchar, character_maximum_length int4, "
     "character_octet_length int4, numeric_precision int4, numeric_precision_radix int4, "
     "numeric_scale int4, datetime_precision int4, interval_type varchar, interval_precision int4, "
     "character_set_catalog name, character_set_schema name, character_set_name name, "
     "collation_catalog name, collation_schema name, collation_name name, domain_catalog name, "
     "domain_schema name, domain_name name, udt_catalog name, udt_schema name, udt_name name, "
     "scope_catalog name, scope_schema name, scope_name name, maximum_cardinality int4, "
     "dtd_identifier name, is_self_referencing varchar, is_identity varchar, identity_generation varchar, "
     "identity_start varchar, identity_increment varchar, identity_maximum varchar, "
     "identity_minimum varchar, identity_cycle varchar, is_generated varchar, "
     "generation_expression varchar, is_updatable varchar",
     "SELECT session_database AS table_catalog, relation_schema AS table_schema, "
     "relation_name AS table_name, column_title AS column_name, column_number AS ordinal_position, "
     "column_default_sql AS column_default, if(column_not_null, 'NO', 'YES') AS is_nullable, "
     "if(type_element = 0, type_oid::regtype::TEXT, 'ARRAY') AS data_type, "
     "if(type_category = 'S', nullif(column_modifier, -1) - 4, NULL) AS character_maximum_length, "
     "if(type_category = 'S', coalesce(4 * (nullif(column_modifier, -1) - 4), 1 << 30), NULL) AS "
     "character_octet_length, "
     "CASE if(session_postgres OR type_name = 'numeric',type_name,'') WHEN 'int2' THEN 16 WHEN 'int4' THEN "
     "32 WHEN 'int8' THEN 64 WHEN 'float4' THEN 24 WHEN 'float8' THEN 53 WHEN 'numeric' THEN "
     "(nullif(column_modifier,-1) - 4) >> 16 END AS numeric_precision, "
     "CASE WHEN type_name = 'numeric' THEN 10 WHEN type_category = 'N' THEN 2 END AS "
     "numeric_precision_radix, "
     "CASE WHEN type_name = 'numeric' THEN (nullif(column_modifier,-1) - 4) & 65535 WHEN session_postgres "
     "AND type_name LIKE 'int_' THEN 0 END AS numeric_scale, "
     "CASE WHEN type_name = 'date' THEN 0 WHEN type_category IN ('D','T') THEN 6 END AS datetime_precision,"
     " "
     "session_database AS udt_catalog, 'pg_catalog' AS udt_schema, type_name AS udt_name, "
     "column_number AS dtd_identifier, 'NO' AS is_self_referencing, 'NO' AS is_identity, "
     "'NO' AS identity_cycle, 'NEVER' AS is_generated, if(relation_kind = 'r', 'YES', "
     "'NO') AS is_updatable FROM" SK_BASE("columns") "JOIN" SK_BASE("relations") "ON relation_oid = column_relation JOIN" SK_BASE("types") "ON "
     "type_oid = column_type, "
     SK_BASE("session") "WHERE " SK_COLUMN_IS_SHOWN("column_relation", "column_number")},
    {"schemata", 0,
     "catalog_name name, schema_name name, schema_owner name, default_character_set_catalog name, "
     "default_character_set_schema name, default_character_set_name name, sql_path varchar",
     "SELECT session_database AS catalog_name, schema_title AS schema_name, "
     SK_OWNER_NAME_OF("schema_oid") " AS schema_owner FROM" SK_BASE("schemas") "," SK_BASE("session")
     "WHERE " SK_IS_SHOWN("schema_oid")},
    {"tables", 0,
     "table_catalog name, table_schema name, table_name name, table_type varchar, "
     "self_referencing_column_name name, reference_generation varchar, user_defined_type_catalog name, "
     "user_defined_type_schema name, user_defined_type_name name, is_insertable_into varchar, "
     "is_typed varchar, commit_action varchar",
     "SELECT session_database AS table_catalog, relation_schema AS table_schema, "
     "relation_name AS table_name, "
     "CASE WHEN relation_kind = 'v' THEN 'VIEW' WHEN starts_with(relation_schema,'pg_temp_') THEN 'LOCAL "
     "TEMPORARY' ELSE 'BASE TABLE' END AS table_type, "
     "if(relation_kind = 'r', 'YES', 'NO') AS is_insertable_into, 'NO' AS is_typed FROM" SK_BASE("relations") ", "
     SK_BASE("session") "WHERE relation_kind <> 'i' AND " SK_IS_SHOWN("relation_oid")},
    {"views", 0,
     "table_catalog name, table_schema name, table_name name, view_definition varchar, "
     "check_option varchar, is_updatable varchar, is_insertable_into varchar, "
     "is_trigger_updatable varchar, is_trigger_deletable varchar, is_trigger_insertable_into varchar",
     "SELECT session_database AS table_catalog, relation_schema AS table_schema, "
     "relation_name AS table_name, skein_lookup('definition', relation_oid::UINTEGER) AS view_definition, "
     "'NONE' AS check_option, 'NO' AS is_updatable, 'NO' AS is_insertable_into, "
     "'NO' AS is_trigger_updatable, 'NO' AS is_trigger_deletable, "
     "'NO' AS is_trigger_insertable_into FROM" SK_BASE("relations") "," SK_BASE("session") 
     "WHERE relation_kind = 'v' AND " SK_IS_SHOWN("relation_oid")},
    {"check_constraints", 0,
     "constraint_catalog name, constraint_schema name, constraint_name name, check_clause varchar"},
    {"constraint_column_usage", 0,
     "table_catalog name, table_schema name, table_name name, column_name name, constraint_catalog name, "
     "constraint_schema name, constraint_name name"},
    {"key_column_usage", 0,
     "constraint_catalog name, constraint_schema name, constraint_name name, table_catalog name, "
     "table_schema name, table_name name, column_name name, ordinal_position int4, "
     "position_in_unique_constraint int4"},
    {"referential_constraints", 0,
     "constraint_catalog name, constraint_schema name, constraint_name name, "
     "unique_constraint_catalog name, unique_constraint_schema name, unique_constraint_name name, "
     "match_option varchar, update_rule varchar, delete_rule varchar"},
    {"routines", 0,
     "specific_catalog name, specific_schema name, specific_name name, routine_catalog name, "
     "routine_schema name, routine_name name, routine_type varchar, module_catalog name, "
     "module_schema name, module_name name, udt_catalog name, udt_schema name, udt_name name, "
     "data_type varchar, character_maximum_length int4, character_octet_length int4, "
     "character_set_catalog name, character_set_schema name, character_set_name name, "
     "collation_catalog name, collation_schema name, collation_name name, numeric_precision int4, "
     "numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, interval_type varchar, "
     "interval_precision int4, type_udt_catalog name, type_udt_schema name, type_udt_name name, "
     "scope_catalog name, scope_schema name, scope_name name, maximum_cardinality int4, "
     "dtd_identifier name, routine_body varchar, routine_definition varchar, external_name varchar, "
     "external_language varchar, parameter_style varchar, is_deterministic varchar, "
     "sql_data_access varchar, is_null_call varchar, sql_path varchar, schema_level_routine varchar, "
     "max_dynamic_result_sets int4, is_user_defined_cast varchar, is_implicitly_invocable varchar, "
     "security_type varchar, to_sql_specific_catalog name, to_sql_specific_schema name, "
     "to_sql_specific_name name, as_locator varchar, created timestamptz, last_altered timestamptz, "
     "new_savepoint_level varchar, is_udt_dependent varchar, result_cast_from_data_type varchar, "
     "result_cast_as_locator varchar, result_cast_char_max_length int4, "
     "result_cast_char_octet_length int4, result_cast_char_set_catalog name, "
     "result_cast_char_set_schema name, result_cast_char_set_name name, "
     "result_cast_collation_catalog name, result_cast_collation_schema name, "
     "result_cast_collation_name name, result_cast_numeric_precision int4, "
     "result_cast_numeric_precision_radix int4, result_cast_numeric_scale int4, "
     "result_cast_datetime_precision int4, result_cast_interval_type varchar, "
     "result_cast_interval_precision int4, result_cast_type_udt_catalog name, "
     "result_cast_type_udt_schema name, result_cast_type_udt_name name, result_cast_scope_catalog name, "
     "result_cast_scope_schema name, result_cast_scope_name name, result_cast_maximum_cardinality int4, "
     "result_cast_dtd_identifier name"},
    {"sequences", 0,
     "sequence_catalog name, sequence_schema name, sequence_name name, data_type varchar, "
     "numeric_precision int4, numeric_precision_radix int4, numeric_scale int4, start_value varchar, "
     "minimum_value varchar, maximum_value varchar, increment varchar, cycle_option varchar"},
    {"table_constraints", 0,
     "constraint_catalog name, constraint_schema name, constraint_name name, table_catalog name, "
     "table_schema name, table_name name, constraint_type varchar, is_deferrable varchar, "
     "initially_deferred varchar, enforced varchar, nulls_distinct varchar"},
    {"triggers", 0,
     "trigger_catalog name, trigger_schema name, trigger_name name, event_manipulation varchar, "
     "event_object_catalog name, event_object_schema name, event_object_table name, action_order int4, "
     "action_condition varchar, action_statement varchar, action_orientation varchar, "
     "action_timing varchar, action_reference_old_table name, action_reference_new_table name, "
     "action_reference_old_row name, action_reference_new_row name, created timestamptz"},
    {0},
};
/* clang-format on */
