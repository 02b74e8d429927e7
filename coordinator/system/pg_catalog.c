/*
 * As much of pg_catalog and information_schema as psql and the drivers read. Every table and view is in the
 * schema public (2200) and belongs to the session's user (10); what Skein does not have, such as indexes, is
 * empty.
 */
#include "coordinator/system/system.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CATALOG SK_CATALOG_SCHEMA "."
#define INFORMATION SK_INFORMATION_SCHEMA "."
#define SESSION CATALOG "base_session"
#define RELATIONS CATALOG "base_relations"
#define TYPES CATALOG "base_types"

typedef struct {
    const char *name;
    const char *definition;
} definition;

static const definition FUNCTIONS[] = {
    {"format_type",
     "(x, m) AS (SELECT type_display || CASE WHEN m >= 4 AND type_display = 'numeric' THEN '(' || ((m - 4) "
     ">> 16) "
     "|| ',' || ((m - 4) & 65535) || ')' ELSE '' END || CASE WHEN type_element = 0 THEN '' ELSE '[]' END "
     "FROM " TYPES " WHERE type_oid = x)"},
    {"to_regtype", "(x) AS (SELECT min(type_oid) FROM " TYPES " WHERE x::TEXT IN (type_name, type_oid::TEXT, "
                   "type_display || CASE WHEN type_element = 0 THEN '' ELSE '[]' END))"},
    {"to_regclass", "(x) AS (SELECT min(relation_oid) FROM " RELATIONS " WHERE lower(regexp_replace(x::TEXT, "
                    "'^\"?public\"?\\.|\"', '', 'g')) IN (lower(relation_name), relation_oid::TEXT))"},
    {"regtype_name", "(x) AS " CATALOG "format_type(x, -1)"},
    {"regclass_name",
     "(x) AS (SELECT min(relation_name) FROM " RELATIONS " WHERE relation_oid::TEXT = x::TEXT)"},
    {"pg_get_viewdef", "(x, pretty := false) AS (SELECT min(relation_query) FROM " RELATIONS
                       " WHERE x::TEXT IN (relation_oid::TEXT, relation_name))"},
    {"pg_get_userbyid", "(x) AS (SELECT session_user_name FROM " SESSION ")"},
    {"pg_table_size", "(x) AS (SELECT coalesce(sum(bytes), 0)::BIGINT FROM skein.tables JOIN " RELATIONS
                      " ON name = relation_name WHERE x::TEXT IN (relation_oid::TEXT, relation_name))"},
    {"pg_relation_size", "(x) AS " CATALOG "pg_table_size(x)"},
    {"pg_total_relation_size", "(x) AS " CATALOG "pg_table_size(x)"},
    {"pg_database_size", "(x) AS (SELECT coalesce(sum(bytes), 0)::BIGINT FROM skein.tables)"},
    {"pg_size_pretty", "(x) AS format_bytes(x::BIGINT)"},
    {"pg_encoding_to_char", "(x) AS 'UTF8'"},
    {"pg_table_is_visible", "(x) AS true"},
    {"pg_type_is_visible", "(x) AS true"},
    {"pg_function_is_visible", "(x) AS true"},
    {"pg_is_in_recovery", "() AS false"},
    {"pg_relation_is_publishable", "(x) AS false"},
    {"pg_get_expr", "(x, y, pretty := false) AS NULL::TEXT"},
    {"pg_get_constraintdef", "(x, pretty := false) AS NULL::TEXT"},
    {"pg_get_indexdef", "(x, y := 0, pretty := false) AS NULL::TEXT"},
    {"pg_get_triggerdef", "(x, pretty := false) AS NULL::TEXT"},
    {"pg_get_ruledef", "(x, pretty := false) AS NULL::TEXT"},
    {"pg_get_function_result", "(x) AS NULL::TEXT"},
    {"pg_get_function_arguments", "(x) AS NULL::TEXT"},
    {"pg_get_serial_sequence", "(x, y) AS NULL::TEXT"},
    {"pg_get_statisticsobjdef_columns", "(x) AS NULL::TEXT"},
    {"pg_tablespace_location", "(x) AS ''"},
    {"obj_description", "(x, y := '') AS NULL::TEXT"},
    {"shobj_description", "(x, y) AS NULL::TEXT"},
    {"col_description", "(x, y) AS NULL::TEXT"},
    {"current_schemas", "(x) AS CASE WHEN x THEN ['pg_catalog', 'public'] ELSE ['public'] END"},
    {"quote_ident", "(x) AS CASE WHEN regexp_full_match(x, '[a-z_][a-z0-9_]*') THEN x "
                    "ELSE '\"' || replace(x, '\"', '\"\"') || '\"' END"},
    {"array_upper", "(x, y) AS nullif(len(x), 0)"},
    {"_pg_expandarray", "(a) AS {x: a[1], n: 1}"},
};

static const definition EMPTY_TABLES[] = {
    {CATALOG "pg_attrdef", "oid INT8, adrelid INT8, adnum INT2, adbin TEXT"},
    {CATALOG "pg_auth_members", "roleid INT8, member INT8, grantor INT8, admin_option BOOL"},
    {CATALOG "pg_collation", "oid INT8, collname TEXT, collnamespace INT8"},
    {CATALOG "pg_constraint",
     "oid INT8, conname TEXT, connamespace INT8, contype TEXT, condeferrable BOOL, condeferred BOOL, "
     "convalidated BOOL, conrelid INT8, contypid INT8, conindid INT8, conparentid INT8, confrelid INT8, "
     "confupdtype TEXT, confdeltype TEXT, confmatchtype TEXT, conkey INT2[], confkey INT2[], conbin TEXT"},
    {CATALOG "pg_depend",
     "classid INT8, objid INT8, objsubid INT, refclassid INT8, refobjid INT8, refobjsubid INT, "
     "deptype TEXT"},
    {CATALOG "pg_description", "objoid INT8, classoid INT8, objsubid INT, description TEXT"},
    {CATALOG "pg_enum", "oid INT8, enumtypid INT8, enumsortorder REAL, enumlabel TEXT"},
    {CATALOG "pg_extension", "oid INT8, extname TEXT, extnamespace INT8, extversion TEXT"},
    {CATALOG "pg_index",
     "indexrelid INT8, indrelid INT8, indnatts INT2, indnkeyatts INT2, indisunique BOOL, indisprimary BOOL, "
     "indisclustered BOOL, indisvalid BOOL, indisreplident BOOL, indnullsnotdistinct BOOL, indkey INT2[], "
     "indclass INT8[], indoption INT2[], indexprs TEXT, indpred TEXT"},
    {CATALOG "pg_inherits", "inhrelid INT8, inhparent INT8, inhseqno INT, inhdetachpending BOOL"},
    {CATALOG "pg_matviews", "schemaname TEXT, matviewname TEXT, matviewowner TEXT, definition TEXT"},
    {CATALOG "pg_policy",
     "oid INT8, polname TEXT, polrelid INT8, polcmd TEXT, polpermissive BOOL, polroles INT8[], "
     "polqual TEXT, polwithcheck TEXT"},
    {CATALOG "pg_proc",
     "oid INT8, proname TEXT, pronamespace INT8, proowner INT8, prokind TEXT, prorettype INT8, "
     "proargtypes INT8[], proallargtypes INT8[], proargmodes TEXT[], proargnames TEXT[]"},
    {CATALOG "pg_publication", "oid INT8, pubname TEXT, puballtables BOOL"},
    {CATALOG "pg_publication_namespace", "oid INT8, pnpubid INT8, pnnspid INT8"},
    {CATALOG "pg_publication_rel", "oid INT8, prpubid INT8, prrelid INT8, prqual TEXT, prattrs INT2[]"},
    {CATALOG "pg_range", "rngtypid INT8, rngsubtype INT8, rngmultitypid INT8"},
    {CATALOG "pg_rewrite", "oid INT8, rulename TEXT, ev_class INT8, ev_enabled TEXT"},
    {CATALOG "pg_sequence", "seqrelid INT8, seqtypid INT8, seqstart INT8, seqincrement INT8, seqmax INT8, "
                            "seqmin INT8, seqcache INT8, seqcycle BOOL"},
    {CATALOG "pg_statistic_ext",
     "oid INT8, stxrelid INT8, stxname TEXT, stxnamespace INT8, stxstattarget INT, "
     "stxkind TEXT[]"},
    {CATALOG "pg_trigger", "oid INT8, tgrelid INT8, tgparentid INT8, tgname TEXT, tgenabled TEXT, "
                           "tgisinternal BOOL, tgconstraint INT8"},
    {INFORMATION "key_column_usage",
     "constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, "
     "table_catalog TEXT, table_schema TEXT, table_name TEXT, column_name TEXT, "
     "ordinal_position INT"},
    {INFORMATION "table_constraints",
     "constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, "
     "table_catalog TEXT, table_schema TEXT, table_name TEXT, constraint_type TEXT"},
};

static const definition VIEWS[] = {
    {CATALOG "pg_am", "SELECT 2::INT8 AS oid, 'heap' AS amname, 't' AS amtype FROM " SESSION},
    {CATALOG "pg_tablespace", "SELECT 1663::INT8 AS oid, 'pg_default' AS spcname FROM " SESSION},
    {CATALOG "pg_namespace",
     "SELECT oid::INT8 AS oid, nspname, 10::INT8 AS nspowner, NULL::TEXT[] AS nspacl FROM " SESSION
     ", (VALUES (11, 'pg_catalog'), (2200, 'public'), (13000, 'information_schema')) AS n(oid, nspname)"},
    {CATALOG "pg_database",
     "SELECT 16383::INT8 AS oid, session_database AS datname, 10::INT8 AS datdba, 6 AS encoding, "
     "'c' AS datlocprovider, false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, "
     "1663::INT8 AS dattablespace, 'C' AS datcollate, 'C' AS datctype, NULL::TEXT AS daticulocale, "
     "NULL::TEXT[] AS datacl FROM " SESSION},
    {CATALOG "pg_roles",
     "SELECT 10::INT8 AS oid, session_user_name AS rolname, false AS rolsuper, true AS rolinherit, "
     "false AS rolcreaterole, false AS rolcreatedb, true AS rolcanlogin, false AS rolreplication, "
     "false AS rolbypassrls, -1 AS rolconnlimit, NULL::TIMESTAMPTZ AS rolvaliduntil FROM " SESSION},
    {CATALOG "pg_user",
     "SELECT session_user_name AS usename, 10::INT8 AS usesysid, false AS usesuper FROM " SESSION},
    {CATALOG "pg_settings", "SELECT setting_name AS name, setting_value AS setting, setting_description AS "
                            "short_desc FROM " CATALOG "base_settings"},
    {CATALOG "pg_class",
     "SELECT relation_oid AS oid, relation_name AS relname, 2200::INT8 AS relnamespace, 0::INT8 AS reltype, "
     "0::INT8 AS reloftype, 10::INT8 AS relowner, 0::INT8 AS relam, 0::INT8 AS reltablespace, 0 AS relpages, "
     "relation_rows::REAL AS reltuples, 0::INT8 AS reltoastrelid, false AS relhasindex, false AS "
     "relisshared, "
     "'p' AS relpersistence, relation_kind AS relkind, relation_width AS relnatts, 0::INT2 AS relchecks, "
     "false AS relhasrules, false AS relhastriggers, false AS relhassubclass, false AS relrowsecurity, "
     "false AS relforcerowsecurity, true AS relispopulated, 'd' AS relreplident, false AS relispartition, "
     "NULL::TEXT[] AS relacl, NULL::TEXT[] AS reloptions, NULL::TEXT AS relpartbound FROM " RELATIONS},
    {CATALOG "pg_attribute",
     "SELECT column_relation AS attrelid, column_name AS attname, column_type AS atttypid, -1 AS "
     "attstattarget, "
     "column_size AS attlen, column_number AS attnum, 0 AS attndims, column_modifier AS atttypmod, "
     "'p' AS attstorage, '' AS attcompression, false AS attnotnull, false AS atthasdef, '' AS attidentity, "
     "'' AS attgenerated, false AS attisdropped, true AS attislocal, 0::INT8 AS attcollation, "
     "NULL::TEXT[] AS attacl, NULL::TEXT[] AS attoptions FROM " CATALOG "base_columns"},
    {CATALOG "pg_type",
     "SELECT type_oid AS oid, type_name AS typname, 11::INT8 AS typnamespace, 10::INT8 AS typowner, "
     "type_size AS typlen, 'b' AS typtype, type_category AS typcategory, true AS typisdefined, ',' AS "
     "typdelim, "
     "0::INT8 AS typrelid, type_element AS typelem, type_array AS typarray, "
     "CASE WHEN type_element = 0 THEN type_name || 'in' ELSE 'array_in' END AS typinput, false AS "
     "typnotnull, "
     "0::INT8 AS typbasetype, -1 AS typtypmod, 0 AS typndims, 0::INT8 AS typcollation, NULL::TEXT AS "
     "typdefault "
     "FROM " TYPES},
    {CATALOG "pg_tables",
     "SELECT 'public' AS schemaname, relation_name AS tablename, session_user_name AS tableowner, "
     "NULL::TEXT AS tablespace, false AS hasindexes, false AS hasrules, false AS hastriggers, "
     "false AS rowsecurity FROM " RELATIONS ", " SESSION " WHERE relation_kind = 'r'"},
    {CATALOG "pg_views",
     "SELECT 'public' AS schemaname, relation_name AS viewname, session_user_name AS viewowner, "
     "relation_query AS definition FROM " RELATIONS ", " SESSION " WHERE relation_kind = 'v'"},
    {INFORMATION "schemata",
     "SELECT session_database AS catalog_name, nspname AS schema_name, session_user_name AS "
     "schema_owner FROM " CATALOG "pg_namespace, " SESSION},
    {INFORMATION "tables",
     "SELECT session_database AS table_catalog, 'public' AS table_schema, relation_name AS table_name, "
     "CASE relation_kind WHEN 'v' THEN 'VIEW' ELSE 'BASE TABLE' END AS table_type FROM " RELATIONS
     ", " SESSION},
    {INFORMATION "views",
     "SELECT session_database AS table_catalog, 'public' AS table_schema, relation_name AS table_name, "
     "relation_query AS view_definition FROM " RELATIONS ", " SESSION " WHERE relation_kind = 'v'"},
    {INFORMATION "columns",
     "SELECT session_database AS table_catalog, 'public' AS table_schema, relation_name AS table_name, "
     "column_name, "
     "column_number::INT AS ordinal_position, NULL::TEXT AS column_default, 'YES' AS is_nullable, "
     "CASE WHEN type_element = 0 THEN type_display ELSE 'ARRAY' END AS data_type, "
     "NULL::INT AS character_maximum_length, (nullif(column_modifier, -1) - 4) >> 16 AS numeric_precision, "
     "(nullif(column_modifier, -1) - 4) & 65535 AS numeric_scale, NULL::INT AS datetime_precision, "
     "'pg_catalog' AS udt_schema, type_name AS udt_name, 'NO' AS is_identity, 'NEVER' AS is_generated "
     "FROM " CATALOG "base_columns JOIN " RELATIONS " ON relation_oid = column_relation JOIN " TYPES
     " ON type_oid = column_type, " SESSION},
};

static bool lists(const definition *definitions, size_t count, const char *name) {
    while (count > 0 && strcasecmp(definitions[count - 1].name, name) != 0) {
        count--;
    }
    return count > 0;
}

bool sk_pg_catalog_has_table(const char *schema, const char *name) {
    char *full = sk_format("%s.%s", schema, name);
    bool found = lists(VIEWS, SK_COUNT(VIEWS), full) || lists(EMPTY_TABLES, SK_COUNT(EMPTY_TABLES), full);
    free(full);
    return found;
}

bool sk_pg_catalog_has_function(const char *name) {
    return lists(FUNCTIONS, SK_COUNT(FUNCTIONS), name);
}

bool sk_pg_catalog_create(duckdb_connection connection, sk_error *error) {
    for (size_t i = 0; i < SK_COUNT(EMPTY_TABLES); i++) {
        if (!sk_system_define_view(connection, EMPTY_TABLES[i].name, EMPTY_TABLES[i].definition, NULL,
                                   error)) {
            return false;
        }
    }
    sk_buffer sql = {0};
    for (size_t i = 0; i < SK_COUNT(FUNCTIONS); i++) {
        sk_buffer_format(&sql, "CREATE MACRO " CATALOG "%s%s;", FUNCTIONS[i].name, FUNCTIONS[i].definition);
    }
    for (size_t i = 0; i < SK_COUNT(VIEWS); i++) {
        sk_buffer_format(&sql, "CREATE VIEW %s AS %s;", VIEWS[i].name, VIEWS[i].definition);
    }
    return sk_system_define(connection, &sql, error);
}
