#include "worker/source/postgres/scan.h"

#include "skein/report.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum {
    BLOCKS_IN_A_COPY = 2048,
    LONGEST_NUMBER = 40
};

static const json_t *find_column(const json_t *detail, const char *name) {
    size_t index;
    const json_t *column;
    json_array_foreach (json_object_get(detail, "columns"), index, column) {
        const char *own = sk_member_text(column, "name");
        if (own && strcmp(own, name) == 0)
            return column;
    }
    return NULL;
}

static bool plan_columns(sk_postgres_scan *scan, const json_t *detail, const sk_relation *wanted,
                         sk_arena *arena, sk_error *error) {
    SK_EACH (each, wanted->columns) {
        const json_t *described = find_column(detail, each->name);
        if (sk_member_flag(described, "ambiguous")) {
            sk_fail(error, "42702", "PostgreSQL %s: %s has several columns named \"%s\" but for case",
                    sk_postgres_server_name(scan->server), scan->relation, each->name);
            return sk_hint(error,
                           "Skein ignores case in names. Rename one, in a PostgreSQL view if need be.");
        }
        sk_postgres_column column = sk_postgres_column_map(described);
        if (!column.type) {
            sk_fail(error, SK_STATE_UNSUPPORTED,
                    "PostgreSQL %s: column \"%s\" of %s has type %s, which cannot be mapped",
                    sk_postgres_server_name(scan->server), each->name, scan->relation,
                    described ? sk_member_text(described, "declared") : "unknown");
            return sk_hint(error, "Leave the column out, or cast it to text in a PostgreSQL view.");
        }
        column.name = sk_arena_text(arena, each->name);
        SK_PUSH(arena, scan->columns, column);
    }
    return true;
}

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

/* Other spellings (exponents, eras, infinities) differ between the two systems; DuckDB alone then filters. */
static bool reads_alike(sk_postgres_literal kind, const char *literal, bool unicode) {
    bool dated = fnmatch("[1-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*", literal, 0) == 0;
    switch (kind) {
    case SK_LITERAL_NUMBER:
        return consists_of(literal, "-.0123456789") && strlen(literal) <= LONGEST_NUMBER;
    case SK_LITERAL_WORD:
        return strcmp(literal, "true") == 0 || strcmp(literal, "false") == 0 ||
               (consists_of(literal, "-0123456789abcdef") && strlen(literal) == 36);
    case SK_LITERAL_MOMENT:
        return dated && consists_of(literal, "-0123456789 :.");
    case SK_LITERAL_ZONED_MOMENT:
        return dated && consists_of(literal, "-+0123456789 :.") && fnmatch("* *[-+]*", literal, 0) == 0;
    case SK_LITERAL_TEXT:
        return unicode;
    default:
        return false;
    }
}

static bool is_comparison(const char *operation) {
    static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">="};
    for (size_t i = 0; i < SK_COUNT(comparisons); i++) {
        if (strcmp(comparisons[i], operation) == 0)
            return true;
    }
    return false;
}

static void add_filter(const sk_postgres_column *column, const sk_scan_filter *filter, bool unicode,
                       sk_buffer *sql) {
    if (column->dimensions || !is_comparison(filter->operation) ||
        !reads_alike(column->type->literal, filter->literal, unicode))
        return;
    /* DuckDB compares bytes. No collation finds fewer rows equal, so equality may keep its index. */
    bool bytewise = column->type->literal == SK_LITERAL_TEXT && strcmp(filter->operation, "=") != 0;
    sk_buffer_add_text(sql, " AND ");
    sk_buffer_add_identifier(sql, column->name);
    sk_buffer_format(sql, "%s %s ", bytewise ? "::text COLLATE \"C\"" : "", filter->operation);
    sk_buffer_add_literal(sql, filter->literal);
}

/* The table may have grown since it was described, so whatever reaches its end is left open. */
static void plan_range(sk_postgres_scan *scan, const sk_scan_range *range, uint64_t blocks,
                       const char *filters, sk_arena *arena) {
    uint64_t end = SK_MIN(range->first + range->length, blocks);
    uint64_t first = range->first;
    do {
        uint64_t next = SK_MIN(first + BLOCKS_IN_A_COPY, end);
        sk_buffer condition = {0};
        sk_buffer_add_text(&condition, filters);
        if (first > 0)
            sk_buffer_format(&condition, " AND ctid >= '(%" PRIu64 ",0)'::tid", first);
        if (next < blocks)
            sk_buffer_format(&condition, " AND ctid < '(%" PRIu64 ",0)'::tid", next);
        SK_PUSH(arena, scan->conditions, sk_buffer_finish(&condition, arena));
        first = next;
    } while (first < end);
    scan->rows += range->rows;
}

bool sk_postgres_scan_plan(sk_postgres_scan *scan, const json_t *detail, const sk_relation *wanted,
                           sk_arena *arena, sk_error *error) {
    scan->relation = sk_arena_text(arena, sk_member_text(detail, "relation"));
    if (!plan_columns(scan, detail, wanted, arena, error))
        return false;
    sk_buffer filters = {0};
    sk_buffer_add_text(&filters, "true");
    SK_EACH (filter, wanted->filters) {
        if (filter->column < scan->columns.count)
            add_filter(&scan->columns.items[filter->column], filter, sk_member_flag(detail, "unicode"),
                       &filters);
    }
    SK_EACH (range, wanted->ranges)
        plan_range(scan, range, sk_member_count(detail, "blocks"), sk_buffer_text(&filters), arena);
    sk_buffer_free(&filters);
    return true;
}

void sk_postgres_scan_sql(const sk_postgres_scan *scan, size_t condition, const sk_postgres_target *targets,
                          size_t count, sk_buffer *sql) {
    sk_buffer_add_text(sql, "COPY (SELECT ");
    for (size_t i = 0; i < count; i++) {
        const sk_postgres_column *column = targets[i].column;
        sk_buffer_add_text(sql, i ? ", " : "");
        const char *printer = column->type->printer;
        sk_buffer_format(sql, "%s(", printer && !column->dimensions ? printer : "");
        sk_buffer_add_identifier(sql, column->name);
        /* The text of a whole array has each element's usual text. */
        sk_buffer_format(sql, ")%s::%s%s", printer ? "::text" : "", column->type->cast,
                         column->dimensions ? "[]" : "");
    }
    sk_buffer_format(sql, " FROM %s WHERE %s) TO STDOUT (FORMAT binary)", scan->relation,
                     scan->conditions.items[condition]);
}
