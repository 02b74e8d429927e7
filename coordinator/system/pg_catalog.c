/* The relations of pg_catalog that have rows. What is built in belongs to the role whose OID is 10. */
#include "coordinator/system/definitions.h"

/* The columns and the query of two views. */
#define TABLE_STATISTICS                                                                                     \
    "relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8, idx_scan int8, "            \
    "idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, "               \
    "n_live_tup int8, n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8, "                  \
    "last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz, "                       \
    "last_autoanalyze timestamptz, vacuum_count int8, autovacuum_count int8, analyze_count int8, "           \
    "autoanalyze_count int8",                                                                                \
        "SELECT relation_oid AS relid, relation_schema AS schemaname, relation_name AS relname, "            \
        "relation_rows AS n_live_tup, 0 AS n_dead_tup FROM" SK_BASE("relations") "WHERE relation_kind = 'r'"

/* clang-format off */
const sk_catalog_relation sk_pg_catalog_relations[] = {
    {"pg_am", 2601,
     "oid oid, amname name, amhandler regproc, amtype char",
     "SELECT 2 AS oid, 'heap' AS amname, 't' AS amtype FROM" SK_BASE("session") "UNION ALL SELECT 403, 'btree', 'i'"},
    {"pg_attrdef", 2604,
     "oid oid, adrelid oid, adnum int2, adbin pg_node_tree",
     "SELECT column_relation // 2 + column_number AS oid, column_relation AS adrelid, "
     "column_number AS adnum, "
     "column_default_sql AS adbin FROM" SK_BASE("columns") "WHERE column_default_sql IS NOT NULL"},
    {"pg_attribute", 1249,
     "attrelid oid, attname name, atttypid oid, attstattarget int4, attlen int2, attnum int2, "
     "attndims int4, attcacheoff int4, atttypmod int4, attbyval bool, attalign char, attstorage char, "
     "attcompression char, attnotnull bool, atthasdef bool, atthasmissing bool, attidentity char, "
     "attgenerated char, attisdropped bool, attislocal bool, attinhcount int4, attcollation oid, "
     "attacl aclitem[], attoptions text[], attfdwoptions text[], attmissingval anyarray",
     "SELECT column_relation AS attrelid, column_title AS attname, column_type AS atttypid, "
     "-1 AS attstattarget, type_size AS attlen, column_number AS attnum, type_element <> 0 AS attndims, "
     "-1 AS attcacheoff, column_modifier AS atttypmod, type_size BETWEEN 1 AND 8 AS attbyval, "
     "'i' AS attalign, if(type_size < 0, 'x', 'p') AS attstorage, column_not_null AS attnotnull, "
     "column_default_sql IS NOT NULL AS atthasdef, " SK_COLUMN_ACL_OF("column_relation", "column_number") " AS attacl, "
     "true AS attislocal FROM" SK_BASE("columns") "JOIN" SK_BASE("types") "ON type_oid = column_type"},
    {"pg_class", 1259,
     "oid oid, relname name, relnamespace oid, reltype oid, reloftype oid, relowner oid, relam oid, "
     "relfilenode oid, reltablespace oid, relpages int4, reltuples float4, relallvisible int4, "
     "reltoastrelid oid, relhasindex bool, relisshared bool, relpersistence char, relkind char, "
     "relnatts int2, relchecks int2, relhasrules bool, relhastriggers bool, relhassubclass bool, "
     "relrowsecurity bool, relforcerowsecurity bool, relispopulated bool, relreplident char, "
     "relispartition bool, relrewrite oid, relfrozenxid xid, relminmxid xid, relacl aclitem[], "
     "reloptions text[], relpartbound pg_node_tree",
     "SELECT relation_oid AS oid, relation_name AS relname, relation_namespace AS relnamespace, "
     SK_OWNER_OF("relation_oid") " AS relowner, " SK_ACL_OF("relation_oid") " AS relacl, "
     "CASE relation_kind WHEN 'r' THEN 2 WHEN 'i' THEN 403 ELSE 0 END AS relam, "
     "relation_oid IN (SELECT index_table FROM" SK_BASE("indexes") ") AS relhasindex, relation_rows AS reltuples, "
     "if(starts_with(relation_schema,'pg_temp_'),'t','p') AS relpersistence, relation_kind AS relkind, "
     "relation_width AS relnatts, true AS relispopulated, if(relation_kind = 'r', 'd', "
     "'n') AS relreplident FROM" SK_BASE("relations")},
    {"pg_database", 1262,
     "oid oid, datname name, datdba oid, encoding int4, datlocprovider char, datistemplate bool, "
     "datallowconn bool, datconnlimit int4, datfrozenxid xid, datminmxid xid, dattablespace oid, "
     "datcollate text, datctype text, daticulocale text, datcollversion text, datacl aclitem[]",
     "SELECT 16383 AS oid, session_database AS datname, 10 AS datdba, 6 AS encoding, " SK_ACL_OF("16383") " AS datacl, "
     "'c' AS datlocprovider, true AS datallowconn, -1 AS datconnlimit, 1663 AS dattablespace, "
     "'C' AS datcollate, 'C' AS datctype FROM" SK_BASE("session")},
    /* A macro is listed as a part of its language, so that pg_dump does not take it for a function. */
    {"pg_depend", 2608,
     "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, deptype char",
     "SELECT 2618 AS classid, read_view AS objid, 1259 AS refclassid, read_relation AS refobjid, "
     "'n' AS deptype FROM" SK_BASE("reads") "UNION ALL SELECT 2618, relation_oid, 1259, relation_oid, "
     "'i' FROM" SK_BASE("relations") "WHERE relation_kind = 'v' "
     "UNION ALL SELECT 1255, function_oid, 2612, 12, 'i' FROM" SK_BASE("functions") "WHERE function_schema <> 11"},
    {"pg_description", 2609,
     "objoid oid, classoid oid, objsubid int4, description text",
     "SELECT comment_object AS objoid, comment_class::regclass AS classoid, comment_column AS objsubid, "
     "comment_text AS description FROM" SK_BASE("comments")},
    {"pg_index", 2610,
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, "
     "indnullsnotdistinct bool, indisprimary bool, indisexclusion bool, indimmediate bool, "
     "indisclustered bool, indisvalid bool, indcheckxmin bool, indisready bool, indislive bool, "
     "indisreplident bool, indkey int2vector, indcollation oidvector, indclass oidvector, "
     "indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree",
     "SELECT index_oid AS indexrelid, index_table AS indrelid, len(index_keys) AS indnatts, "
     "len(index_keys) AS indnkeyatts, true AS indimmediate, true AS indisvalid, true AS indisready, "
     "true AS indislive, index_keys AS indkey, [0 FOR k IN index_keys] AS indcollation, "
     "[0 FOR k IN index_keys] AS indclass, [0 FOR k IN index_keys] AS indoption FROM" SK_BASE("indexes")},
    {"pg_indexes", 0,
     "schemaname name, tablename name, indexname name, tablespace name, indexdef text",
     "SELECT i.relation_schema AS schemaname, t.relation_name AS tablename, i.relation_name AS indexname, "
     "index_definition AS indexdef FROM" SK_BASE("indexes") "JOIN" SK_BASE("relations") "i ON i.relation_oid = index_oid JOIN "
     SK_BASE("relations") "t ON t.relation_oid = index_table"},
    {"pg_language", 2612,
     "oid oid, lanname name, lanowner oid, lanispl bool, lanpltrusted bool, lanplcallfoid oid, "
     "laninline oid, lanvalidator oid, lanacl aclitem[]",
     "SELECT 12 AS oid, 'internal' AS lanname, 10 AS lanowner FROM" SK_BASE("session")},
    {"pg_namespace", 2615,
     "oid oid, nspname name, nspowner oid, nspacl aclitem[]",
     "SELECT schema_oid AS oid, schema_title AS nspname, " SK_OWNER_OF("schema_oid") " AS nspowner, "
     SK_ACL_OF("schema_oid") " AS nspacl FROM" SK_BASE("schemas")},
    {"pg_proc", 1255,
     "oid oid, proname name, pronamespace oid, proowner oid, prolang oid, procost float4, prorows float4, "
     "provariadic oid, prosupport regproc, prokind char, prosecdef bool, proleakproof bool, "
     "proisstrict bool, proretset bool, provolatile char, proparallel char, pronargs int2, "
     "pronargdefaults int2, prorettype oid, proargtypes oidvector, proallargtypes oid[], "
     "proargmodes char[], proargnames text[], proargdefaults pg_node_tree, protrftypes oid[], prosrc text, "
     "probin text, prosqlbody pg_node_tree, proconfig text[], proacl aclitem[]",
     "SELECT function_oid AS oid, function_name AS proname, function_schema AS pronamespace, "
     SK_OWNER_OF("function_oid") " AS proowner, " SK_ACL_OF("function_oid") " AS proacl, "
     "12 AS prolang, 'f' AS prokind, 'i' AS provolatile, 's' AS proparallel, "
     "[] AS proargtypes, function_name AS prosrc FROM" SK_BASE("functions")},
    {"pg_rewrite", 2618,
     "oid oid, rulename name, ev_class oid, ev_type char, ev_enabled char, is_instead bool, "
     "ev_qual pg_node_tree, ev_action pg_node_tree",
     "SELECT relation_oid AS oid, '_RETURN' AS rulename, relation_oid AS ev_class, '1' AS ev_type, "
     "'O' AS ev_enabled, true AS is_instead FROM" SK_BASE("relations") "WHERE relation_kind = 'v'"},
    {"pg_tablespace", 1213,
     "oid oid, spcname name, spcowner oid, spcacl aclitem[], spcoptions text[]",
     "SELECT 1663 AS oid, 'pg_default' AS spcname, 10 AS spcowner FROM" SK_BASE("session")},
    {"pg_type", 1247,
     "oid oid, typname name, typnamespace oid, typowner oid, typlen int2, typbyval bool, typtype char, "
     "typcategory char, typispreferred bool, typisdefined bool, typdelim char, typrelid oid, "
     "typsubscript regproc, typelem oid, typarray oid, typinput regproc, typoutput regproc, "
     "typreceive regproc, typsend regproc, typmodin regproc, typmodout regproc, typanalyze regproc, "
     "typalign char, typstorage char, typnotnull bool, typbasetype oid, typtypmod int4, typndims int4, "
     "typcollation oid, typdefaultbin pg_node_tree, typdefault text, typacl aclitem[]",
     "SELECT type_oid AS oid, type_name AS typname, 11 AS typnamespace, 10 AS typowner, "
     "type_size AS typlen, type_size BETWEEN 1 AND 8 AS typbyval, 'b' AS typtype, "
     "type_category AS typcategory, true AS typisdefined, ',' AS typdelim, type_element AS typelem, "
     "type_array AS typarray, type_functions || 'in' AS typinput, type_functions || 'out' AS typoutput, "
     "type_functions || 'recv' AS typreceive, type_functions || 'send' AS typsend, 'i' AS typalign, "
     "if(type_size < 0, 'x', 'p') AS typstorage, -1 AS typtypmod FROM" SK_BASE("types")},
    {"pg_settings", 0,
     "name text, setting text, unit text, category text, short_desc text, extra_desc text, context text, "
     "vartype text, source text, min_val text, max_val text, enumvals text[], boot_val text, "
     "reset_val text, sourcefile text, sourceline int4, pending_restart bool",
     "SELECT setting_name AS name, setting_value AS setting, setting_description AS short_desc, "
     "'user' AS context, 'string' AS vartype, if(setting_value = setting_default, 'default', "
     "'session') AS source, setting_default AS boot_val, false AS pending_restart FROM" SK_BASE("settings")},
    {"pg_stat_activity", 0,
     "datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name, application_name text, "
     "client_addr inet, client_hostname text, client_port int4, backend_start timestamptz, "
     "xact_start timestamptz, query_start timestamptz, state_change timestamptz, wait_event_type text, "
     "wait_event text, state text, backend_xid xid, backend_xmin xid, query_id int8, query text, backend_type text",
     "SELECT 16383 AS datid, database_name AS datname, process AS pid, role_id AS usesysid, user_name AS usename, "
     "application AS application_name, address AS client_addr, port AS client_port, connected AS backend_start, "
     "transaction_began AS xact_start, statement_began AS query_start, changed AS state_change, "
     "wait_type AS wait_event_type, wait AS wait_event, session_state AS state, "
     "nullif(statement_id, 0) AS query_id, statement_sql AS query, 'client backend' AS backend_type "
     "FROM" SK_BASE("activity")},
    {"pg_stat_all_tables", 0, TABLE_STATISTICS},
    {"pg_stat_user_tables", 0, TABLE_STATISTICS},
    {"pg_stats", 0,
     "schemaname name, tablename name, attname name, inherited bool, null_frac float4, avg_width int4, "
     "n_distinct float4, most_common_vals anyarray, most_common_freqs float4[], histogram_bounds anyarray, "
     "correlation float4, most_common_elems anyarray, most_common_elem_freqs float4[], "
     "elem_count_histogram float4[]",
     "SELECT schemaname AS schemaname, tablename AS tablename, attname AS attname, false AS inherited, "
     "null_frac AS null_frac, avg_width AS avg_width, n_distinct AS n_distinct, "
     "most_common_vals AS most_common_vals, most_common_freqs AS most_common_freqs, "
     "histogram_bounds AS histogram_bounds FROM" SK_BASE("statistics")},
    {"pg_tables", 0,
     "schemaname name, tablename name, tableowner name, tablespace name, hasindexes bool, hasrules bool, "
     "hastriggers bool, rowsecurity bool",
     "SELECT relation_schema AS schemaname, relation_name AS tablename, "
     SK_OWNER_NAME_OF("relation_oid") " AS tableowner, "
     "relation_oid IN (SELECT index_table FROM" SK_BASE("indexes") ") AS hasindexes, false AS hasrules, "
     "false AS hastriggers, false AS rowsecurity FROM" SK_BASE("relations") "," SK_BASE("session") "WHERE relation_kind = 'r'"},
    {"pg_timezone_names", 0,
     "name text, abbrev text, utc_offset interval, is_dst bool",
     "SELECT z.name AS name, z.abbrev AS abbrev, z.utc_offset AS utc_offset, "
     "z.is_dst AS is_dst FROM pg_timezone_names() z," SK_BASE("session")},
    {"pg_views", 0,
     "schemaname name, viewname name, viewowner name, definition text",
     "SELECT relation_schema AS schemaname, relation_name AS viewname, "
     SK_OWNER_NAME_OF("relation_oid") " AS viewowner, "
     "skein_lookup('definition', relation_oid::UINTEGER) AS definition FROM" SK_BASE("relations") ", "
     SK_BASE("session") "WHERE relation_kind = 'v'"},
    {0},
};
/* clang-format on */
