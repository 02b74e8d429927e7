#include "coordinator/write/statistics_query.h"

#include "skein/type.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE_ROWS = 30000,
    MOST_HEAVY_KEYS = 32,
    LONGEST_KEY_BYTES = 64,
};

/* The cells for each column in the result of the totals, after the number of rows. */
enum {
    TOTAL_VALUES,
    TOTAL_DISTINCT,
    TOTAL_LEAST,
    TOTAL_GREATEST,
    TOTAL_WIDTH,
    TOTALS
};

/* The cells of a row in the result of the sample. There is a row for each frequent value of each column. */
enum {
    SAMPLE_COLUMN,
    SAMPLE_KEY, /* NULL if it is too long to keep */
    SAMPLE_COUNT,
    SAMPLE_VALUES,
    SAMPLE_DISTINCT,
    SAMPLE_SINGLES, /* how many values came up only once */
    SAMPLE_CELLS
};

static sk_type_kind kind_of(sk_column column) {
    const sk_type *type = sk_type_parse(column.type, &(sk_error){0});
    return type != NULL ? type->kind : SK_KIND_UNKNOWN;
}

static bool has_bounds(sk_type_kind kind) {
    return sk_kind_is_number(kind) || kind == SK_KIND_DATE || kind == SK_KIND_TIMESTAMP;
}

static bool has_keys(sk_type_kind kind) {
    return has_bounds(kind) || kind == SK_KIND_VARCHAR || kind == SK_KIND_BOOLEAN || kind == SK_KIND_UUID ||
           kind == SK_KIND_ENUM;
}

static bool is_counted(sk_type_kind kind) {
    return has_keys(kind) || kind == SK_KIND_BLOB || (kind >= SK_KIND_TIME && kind <= SK_KIND_INTERVAL);
}

static const char *quoted(sk_arena *arena, sk_column column) {
    sk_buffer name = {0};
    sk_buffer_add_identifier(&name, column.name);
    return sk_buffer_finish(&name, arena);
}

static double number(const char *cell) {
    return cell != NULL ? strtod(cell, NULL) : 0;
}

/* ---- Totals ---- */

static void add_call(sk_buffer *sql, bool wanted, const char *before, const char *column, const char *after) {
    if (wanted)
        sk_buffer_format(sql, ", CAST(%s%s%s AS VARCHAR)", before, column, after);
    else
        sk_buffer_add_text(sql, ", NULL");
}

static void add_table(sk_buffer *sql, const sk_table *table) {
    sk_buffer_add_text(sql, " FROM ");
    sk_buffer_add_identifier(sql, table->schema != NULL ? table->schema : "public");
    sk_buffer_add_text(sql, ".");
    sk_buffer_add_identifier(sql, table->name);
}

const char *sk_totals_query(sk_arena *arena, const sk_table *table, sk_columns columns) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT count(*)");
    SK_EACH (column, columns) {
        sk_type_kind kind = kind_of(*column);
        const char *name = quoted(arena, *column);
        add_call(&sql, true, "count(", name, ")");
        add_call(&sql, is_counted(kind), "approx_count_distinct(", name, ")");
        add_call(&sql, has_bounds(kind), "min(", name, ")");
        add_call(&sql, has_bounds(kind), "max(", name, ")");
        add_call(&sql, kind == SK_KIND_VARCHAR, "avg(strlen(", name, "))");
    }
    add_table(&sql, table);
    return sk_buffer_finish(&sql, arena);
}

void sk_read_totals(sk_arena *arena, sk_columns columns, sk_texts cells, sk_column_statistics *found) {
    for (size_t i = 0; i < columns.count && cells.count == 1 + columns.count * TOTALS; i++) {
        const char **own = cells.items + 1 + i * TOTALS;
        double rows = number(cells.items[0]);
        double values = number(own[TOTAL_VALUES]);
        if (sk_kind_is_integer(kind_of(columns.items[i])))
            values = fmin(values, number(own[TOTAL_GREATEST]) - number(own[TOTAL_LEAST]) + 1);
        found[i] = (sk_column_statistics){.rows = rows,
                                          .nulls = (rows - number(own[TOTAL_VALUES])) / fmax(rows, 1),
                                          .distinct = fmin(number(own[TOTAL_DISTINCT]), values),
                                          .width = number(own[TOTAL_WIDTH]),
                                          .least = sk_arena_text(arena, own[TOTAL_LEAST]),
                                          .greatest = sk_arena_text(arena, own[TOTAL_GREATEST])};
    }
}

/* ---- The sample ---- */

const char *sk_sample_query(sk_arena *arena, const sk_table *table, sk_columns columns, double rows) {
    sk_buffer positions = {0};
    sk_buffer values = {0};
    for (size_t i = 0; i < columns.count && rows > 0; i++) {
        if (!has_keys(kind_of(columns.items[i])))
            continue;
        sk_buffer_format(&positions, "%s%zu", positions.size > 0 ? ", " : "", i);
        sk_buffer_format(&values, "%sCAST(%s AS VARCHAR)", values.size > 0 ? ", " : "",
                         quoted(arena, columns.items[i]));
    }
    if (positions.size == 0)
        return NULL;
    sk_buffer sql = {0};
    sk_buffer_format(
        &sql,
        "SELECT place, CASE WHEN instr(kept, chr(0)) = 0 THEN kept END, n, sum(n) OVER own, "
        "count(*) OVER own, count(*) FILTER (n = 1) OVER own FROM ("
        "SELECT place, CASE WHEN strlen(v) <= %d THEN v END AS kept, hash(v), count(*) AS n FROM ("
        "SELECT unnest([%s]) AS place, unnest([%s]) AS v",
        LONGEST_KEY_BYTES, sk_buffer_finish(&positions, arena), sk_buffer_finish(&values, arena));
    add_table(&sql, table);
    if (rows > SAMPLE_ROWS)
        sk_buffer_format(&sql, " USING SAMPLE %.12f PERCENT (bernoulli)", 100 * SAMPLE_ROWS / rows);
    sk_buffer_format(&sql,
                     ") WHERE v IS NOT NULL GROUP BY ALL) WINDOW own AS (PARTITION BY place) "
                     "QUALIFY row_number() OVER (PARTITION BY place ORDER BY n DESC, kept) <= %d "
                     "ORDER BY place, n DESC, kept",
                     MOST_HEAVY_KEYS);
    return sk_buffer_finish(&sql, arena);
}

/* A value is heavy if the column has few, or if it came up more often than chance would explain. */
static bool is_heavy(const char *const *row) {
    double mean = number(row[SAMPLE_VALUES]) / number(row[SAMPLE_DISTINCT]);
    return number(row[SAMPLE_DISTINCT]) <= MOST_HEAVY_KEYS ||
           number(row[SAMPLE_COUNT]) > mean + 5 * sqrt(mean) + 2;
}

void sk_read_sample(sk_arena *arena, sk_columns columns, sk_texts cells, sk_column_statistics *found) {
    for (size_t first = 0; first + SAMPLE_CELLS <= cells.count; first += SAMPLE_CELLS) {
        const char **row = cells.items + first;
        size_t place = (size_t)number(row[SAMPLE_COLUMN]);
        if (place >= columns.count)
            continue;
        sk_column_statistics *column = &found[place];
        /* If no value came up only once, then hardly any was missed. */
        bool saw_all = column->rows <= SAMPLE_ROWS || number(row[SAMPLE_SINGLES]) == 0;
        column->distinct = fmax(number(row[SAMPLE_DISTINCT]), saw_all ? 0 : column->distinct);
        double share = number(row[SAMPLE_COUNT]) / number(row[SAMPLE_VALUES]) * (1 - column->nulls);
        if (row[SAMPLE_KEY] != NULL && is_heavy(row))
            SK_PUSH(arena, column->heavy, (sk_heavy_key){sk_arena_text(arena, row[SAMPLE_KEY]), share});
    }
}
