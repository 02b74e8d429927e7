#include "worker/source/postgres/describe.h"

#include "skein/report.h"
#include "skein/units.h"
#include "worker/source/postgres/types.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    PATIENCE_MICROSECONDS = 20 * 1000 * 1000,
    FEWEST_SPLIT_BLOCKS = 512,
    MOST_SPLITS = 256,
    BLOCK_BYTES = 8192,
    ROWS_OF_A_VIEW = 100000, /* nothing is known; too many is the cheaper mistake */
};

#define STARTED "extract(epoch FROM pg_postmaster_start_time())::text"
#define SIGNATURE(relation)                                                                                  \
    "(SELECT md5(string_agg(format('%I %s %s', attname, atttypid, atttypmod), ',' ORDER BY attnum))"         \
    " FROM pg_attribute WHERE attrelid = " relation " AND attnum > 0 AND NOT attisdropped)"
/*
 * Who is reading, where that may decide what is read, and otherwise NULL: under row-level security or column
 * grants, and in a view or foreign table. Policies often read a setting that the connection's options give.
 */
#define ROLE(relation)                                                                                       \
    "(SELECT current_user || CASE WHEN session_user <> current_user THEN ' (' || session_user || ')'"        \
    " ELSE '' END FROM pg_class r WHERE r.oid = " relation " AND (relrowsecurity OR relkind IN ('v', 'f')"   \
    " OR has_any_column_privilege(r.oid, 'SELECT') AND NOT has_table_privilege(r.oid, 'SELECT')))"

/* clang-format off */
static const char tables_query[] =
    "BEGIN READ ONLY; WITH RECURSIVE"
    /* Partitions are read through their parent. */
    " listed AS (SELECT c.oid, nspname, relname,"
    "   CASE WHEN pg_table_is_visible(c.oid) THEN relname::text ELSE nspname || '.' || relname END AS title"
    "  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    "  WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND NOT relispartition"
    "   AND nspname !~ '^pg_' AND nspname <> 'information_schema'"
    "   AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid"
    "    AND deptype = 'e')),"
    " family(root, id) AS (SELECT oid, oid FROM listed"
    "  UNION SELECT root, inhrelid FROM pg_inherits JOIN family ON inhparent = id),"
    /* Asking for the size of a table that is being altered would wait for its lock. */
    " members AS (SELECT root, relkind, reltuples, relpages, relnatts,"
    "   CASE WHEN id IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock') THEN relpages"
    "    ELSE coalesce(pg_relation_size(id), 0) / current_setting('block_size')::int END AS blocks"
    "  FROM family JOIN pg_class ON oid = id),"
    " sizes AS (SELECT root, max(blocks) AS longest, sum(blocks) AS blocks,"
    "   bool_and(relkind IN ('r', 'p', 'm')) AS stored,"
    "   sum(blocks * CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples::float8 / relpages"
    "    ELSE 8192.0 / (28 + 8 * relnatts) END)::int8 AS estimate FROM members GROUP BY root),"
    /* A domain stands for its base type. */
    " bases(id, base, modifier) AS (SELECT oid, oid, -1 FROM pg_type WHERE typtype <> 'd'"
    "  UNION ALL SELECT oid, base, greatest(typtypmod, modifier) FROM pg_type JOIN bases ON typbasetype = id),"
    " shapes AS (SELECT attrelid, json_agg(json_build_object('name', attname,"
    "   'declared', format_type(atttypid, atttypmod), 'ambiguous', namesakes > 1,"
    "   'type', CASE WHEN s.typtype = 'e' THEN 'enum' WHEN s.typnamespace = 'pg_catalog'::regnamespace"
    "    OR s.typname = 'citext' THEN s.typname END,"
    "   'modifier', greatest(atttypmod, b.modifier, e.modifier),"
    "   'dimensions', CASE WHEN e.id IS NULL THEN 0 ELSE greatest(attndims, 1) END) ORDER BY attnum) AS columns"
    "  FROM (SELECT attrelid, attnum, attname, atttypid, atttypmod, attndims, count(*) OVER same AS namesakes,"
    "    min(attnum) OVER same AS first"
    "   FROM listed JOIN pg_attribute ON attrelid = listed.oid AND attnum > 0 AND NOT attisdropped"
    "   WINDOW same AS (PARTITION BY attrelid, lower(attname::text COLLATE \"C\"))) AS attributes"
    "  JOIN bases b ON b.id = atttypid JOIN pg_type t ON t.oid = b.base"
    "  LEFT JOIN bases e ON e.id = t.typelem AND t.typinput = 'array_in'::regproc"
    "  JOIN pg_type s ON s.oid = coalesce(e.base, b.base) WHERE attnum = first GROUP BY attrelid)"
    " SELECT title, count(*) OVER (PARTITION BY lower(title COLLATE \"C\")) > 1, estimate, sizes.blocks, stored,"
    "  json_build_object("
    "   'identity', format('%s/%I.%I.%I', system_identifier, current_database(), nspname, relname),"
    "   'started', " STARTED ", 'relation', format('%I.%I', nspname, relname),"
    "   'signature', " SIGNATURE("listed.oid") ", 'role', " ROLE("listed.oid") ","
    /* Before version 14, each block range would scan the whole table. A grant on columns leaves out ctid. */
    "   'blocks', CASE WHEN stored AND current_setting('server_version_num')::int >= 140000"
    "    AND has_table_privilege(listed.oid, 'SELECT') THEN greatest(longest, 1) ELSE 0 END,"
    "   'unicode', getdatabaseencoding() = 'UTF8', 'columns', columns)"
    " FROM listed JOIN sizes ON root = listed.oid JOIN shapes ON attrelid = listed.oid, pg_control_system()"
    " ORDER BY title";
/* clang-format on */

enum {
    TITLE,
    AMBIGUOUS,
    ESTIMATE,
    ALL_BLOCKS,
    STORED,
    DETAIL
};

/* A column that cannot be mapped is listed as text, and fails only the queries that read it. */
static json_t *describe_columns(const json_t *detail) {
    json_t *columns = json_array();
    size_t index;
    const json_t *described;
    json_array_foreach (json_object_get(detail, "columns"), index, described) {
        sk_postgres_column column = sk_postgres_column_map(described);
        sk_buffer type = {0};
        if (column.type)
            sk_postgres_column_sql(&column, &type);
        json_array_append_new(columns, json_pack("{ss ss}", "name", column.name, "type",
                                                 column.type ? sk_buffer_text(&type) : "VARCHAR"));
        sk_buffer_free(&type);
    }
    return columns;
}

static json_t *describe_ranges(json_int_t blocks, double rows, double bytes) {
    json_t *ranges = json_array();
    json_int_t count = SK_MIN(SK_MAX(blocks / FEWEST_SPLIT_BLOCKS, 1), MOST_SPLITS);
    for (json_int_t i = 0; i < count; i++) {
        json_int_t first = blocks * i / count;
        json_array_append_new(ranges, json_pack("[IIII]", first, SK_MAX(blocks * (i + 1) / count - first, 1),
                                                (json_int_t)(rows / (double)count) + 1,
                                                (json_int_t)(bytes / (double)count) + 1));
    }
    return ranges;
}

/* For free(). The options may hold anything, so only their digest is shown. */
static char *role_with_options(const sk_postgres_session *session, const char *role) {
    const char *options = PQoptions(session->connection);
    if (!options || !*options)
        return sk_copy_text(role);
    return sk_format("%s with the options #%08x", role, (unsigned)XXH3_64bits(options, strlen(options)));
}

static json_t *describe_table(const sk_postgres_session *session, const PGresult *tables, int row) {
    const sk_postgres_server *server = session->server;
    json_t *detail = json_loads(PQgetvalue(tables, row, DETAIL), 0, NULL);
    json_t *part = json_pack("{ss ss ss}", "table", PQgetvalue(tables, row, TITLE), "name",
                             sk_postgres_server_name(server), "identity", sk_member_text(detail, "identity"));
    if (*PQgetvalue(tables, row, AMBIGUOUS) == 't') {
        json_object_set_new(part, "problem",
                            json_string("it has several tables whose names differ only in case"));
    } else {
        bool stored = *PQgetvalue(tables, row, STORED) == 't';
        double rows = stored ? strtod(PQgetvalue(tables, row, ESTIMATE), NULL) : ROWS_OF_A_VIEW;
        double bytes = stored ? strtod(PQgetvalue(tables, row, ALL_BLOCKS), NULL) * BLOCK_BYTES : rows * 100;
        json_object_set_new(part, "columns", describe_columns(detail));
        json_object_set_new(part, "ranges",
                            describe_ranges((json_int_t)sk_member_count(detail, "blocks"), rows, bytes));
        json_object_set(part, "detail", detail);
        json_object_set(part, "server", json_object_get(detail, "started"));
        if (sk_member_text(detail, "role")) {
            char *role = role_with_options(session, sk_member_text(detail, "role"));
            json_object_set_new(detail, "role", json_string(role));
            json_object_set_new(part, "role", json_string(role));
            free(role);
        }
    }
    json_decref(detail);
    return part;
}

bool sk_postgres_describe(sk_postgres_server *server, json_t *parts, sk_error *error) {
    sk_postgres_session session = {server, .deadline = sk_monotonic_microseconds() + PATIENCE_MICROSECONDS};
    PGresult *tables =
        sk_postgres_open(&session, error) ? sk_postgres_run(&session, tables_query, error) : NULL;
    bool described = tables != NULL;
    for (int row = 0; described && row < PQntuples(tables); row++) {
        if (json_array_append_new(parts, describe_table(&session, tables, row)) != 0)
            described = sk_fail(error, SK_STATE_DATA, "PostgreSQL %s: cannot describe its table %s",
                                sk_postgres_server_name(server), PQgetvalue(tables, row, TITLE));
    }
    PQclear(tables);
    sk_postgres_close(&session);
    return described;
}

static bool is_member(const json_t *detail, const char *key, const char *value) {
    const char *member = sk_member_text(detail, key);
    return member && strcmp(member, value) == 0;
}

bool sk_postgres_check_described(sk_postgres_session *session, const json_t *detail, sk_error *error) {
    const char *relation = sk_member_text(detail, "relation");
    const char *name = sk_postgres_server_name(session->server);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT " STARTED ", " SIGNATURE("id") ", " ROLE("id") " FROM to_regclass(");
    sk_buffer_add_literal(&sql, relation);
    sk_buffer_add_text(&sql, ") AS id");
    PGresult *result = sk_postgres_run(session, sk_buffer_text(&sql), error);
    sk_buffer_free(&sql);
    bool same = result != NULL;
    if (same && !is_member(detail, "started", PQgetvalue(result, 0, 0)))
        same = sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO,
                          "PostgreSQL %s has restarted, or is a standby or a copy of another worker's server",
                          name);
    if (same && !is_member(detail, "signature", PQgetvalue(result, 0, 1)))
        same = sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO, "PostgreSQL %s: %s has been altered or dropped",
                          name, relation);
    char *role =
        same && !PQgetisnull(result, 0, 2) ? role_with_options(session, PQgetvalue(result, 0, 2)) : NULL;
    if (role && !is_member(detail, "role", role))
        same = sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO,
                          "PostgreSQL %s: the rows of %s may depend on the role, and %s is not the one that "
                          "described it; give every worker the same role",
                          name, relation, role);
    free(role);
    PQclear(result);
    return same;
}
