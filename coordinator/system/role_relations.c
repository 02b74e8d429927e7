/* The relations of pg_catalog and information_schema that are about roles and privileges. */
#include "coordinator/system/definitions.h"

#define SETTINGS "role_settings::JSON::TEXT[]"
#define GRANT_COLUMNS "grantor name, grantee name, table_catalog name, table_schema name, table_name name, "
#define GRANT_ITEMS                                                                                          \
    "SELECT DISTINCT grant_by AS grantor, grant_to AS grantee, session_database AS table_catalog, "          \
    "relation_schema AS table_schema, relation_name AS table_name, grant_privilege AS privilege_type, "      \
    "grant_option AS is_grantable, "
#define GRANT_SOURCES                                                                                        \
    "FROM" SK_BASE("session") "," SK_BASE("grants") "JOIN" SK_BASE(                                          \
        "relations") "ON relation_oid = grant_relation "
/* The columns and the query of two views each. */
#define TABLE_GRANTS                                                                                         \
    GRANT_COLUMNS "privilege_type varchar, is_grantable varchar, with_hierarchy varchar",                    \
        GRANT_ITEMS "if(grant_privilege = 'SELECT', 'YES', 'NO') AS with_hierarchy " GRANT_SOURCES           \
                    "WHERE grant_column IS NULL"
#define COLUMN_GRANTS                                                                                        \
    GRANT_COLUMNS "column_name name, privilege_type varchar, is_grantable varchar", GRANT_ITEMS              \
        "column_title AS column_name " GRANT_SOURCES                                                         \
        "JOIN" SK_BASE("columns") "ON column_relation = relation_oid "                                       \
                                  "WHERE lower(coalesce(grant_column, column_title)) = lower(column_title) " \
                                  "AND grant_privilege IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES')"

/* clang-format off */
const sk_catalog_relation sk_pg_catalog_role_relations[] = {
    {"pg_auth_members", 1261,
     "roleid oid, member oid, grantor oid, admin_option bool",
     "SELECT membership_group AS roleid, membership_member AS member, 10 AS grantor FROM" SK_BASE("members")},
    {"pg_db_role_setting", 2964,
     "setdatabase oid, setrole oid, setconfig text[]",
     "SELECT role_oid AS setrole, " SETTINGS " AS setconfig FROM" SK_BASE("roles") "WHERE role_settings IS NOT NULL"},
    {"pg_default_acl", 826,
     "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl aclitem[]",
     "SELECT default_oid AS oid, default_role AS defaclrole, default_schema AS defaclnamespace, "
     "default_kind AS defaclobjtype, default_acl::JSON::TEXT[] AS defaclacl FROM" SK_BASE("defaults")},
    {"pg_group", 0,
     "groname name, grosysid oid, grolist oid[]",
     "SELECT role_title AS groname, role_oid AS grosysid, ARRAY(SELECT membership_member FROM" SK_BASE("members")
     "WHERE membership_group = role_oid) AS grolist FROM" SK_BASE("roles") "WHERE NOT role_login"},
    {"pg_roles", 0,
     "rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, "
     "rolcanlogin bool, rolreplication bool, rolconnlimit int4, rolpassword text, "
     "rolvaliduntil timestamptz, rolbypassrls bool, rolconfig text[], oid oid",
     "SELECT role_title AS rolname, role_administrator AS rolsuper, role_inherit AS rolinherit, false AS rolcreaterole, "
     "role_create_database AS rolcreatedb, role_login AS rolcanlogin, role_replication AS rolreplication, "
     "role_limit AS rolconnlimit, '********' AS rolpassword, to_timestamp(role_expiry) AS rolvaliduntil, "
     "role_bypass AS rolbypassrls, " SETTINGS " AS rolconfig, role_oid AS oid FROM" SK_BASE("roles")},
    {"pg_user", 0,
     "usename name, usesysid oid, usecreatedb bool, usesuper bool, userepl bool, usebypassrls bool, "
     "passwd text, valuntil timestamptz, useconfig text[]",
     "SELECT role_title AS usename, role_oid AS usesysid, role_create_database AS usecreatedb, "
     "role_administrator AS usesuper, role_replication AS userepl, role_bypass AS usebypassrls, '********' AS passwd, "
     "to_timestamp(role_expiry) AS valuntil, " SETTINGS " AS useconfig FROM" SK_BASE("roles") "WHERE role_login"},
    {0},
};

const sk_catalog_relation sk_information_role_relations[] = {
    {"column_privileges", 0, COLUMN_GRANTS},
    {"role_column_grants", 0, COLUMN_GRANTS " AND grant_to <> 'PUBLIC'"},
    {"table_privileges", 0, TABLE_GRANTS},
    {"role_table_grants", 0, TABLE_GRANTS},
    {"enabled_roles", 0, "role_name name", "SELECT role_title AS role_name FROM" SK_BASE("roles") "WHERE role_enabled"},
    {0},
};
/* clang-format on */
