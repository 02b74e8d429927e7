/*
 * Finds keywords outside brackets, where DuckDB gives no parse tree. Nothing is allowed on a token's word
 * alone: what is found or made here still goes through DuckDB's parser and the access rules.
 */
#include "planner/bind/binding.h"

#include "skein/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *start; /* at the end of the text, it is empty */
    const char *end;
} token;

static token token_at(const char *cursor) {
    sk_token found = sk_token_after(cursor, 0);
    return (token){cursor + found.start, cursor + found.end};
}

static bool is_among(token candidate, const char *words) {
    char word[16] = {0};
    for (size_t i = 0; candidate.start + i < candidate.end; i++) {
        if (i == sizeof word - 1)
            return false;
        word[i] = (char)tolower((unsigned char)candidate.start[i]);
    }
    return sk_word_among(word, words);
}

static bool ends_group(token candidate) {
    return candidate.start == candidate.end || is_among(candidate, ") ] } ;");
}

/* The next token that is not inside brackets which this one opens. */
static token next_outside(token current) {
    size_t depth = is_among(current, "( [ {");
    for (;;) {
        current = token_at(current.end);
        if (depth == 0 || current.start == current.end)
            return current;
        depth += is_among(current, "( [ {");
        depth -= is_among(current, ") ] }");
    }
}

const char *sk_view_query(const char *sql) {
    token current = token_at(sql);
    while (!ends_group(current) && !is_among(current, "as"))
        current = next_outside(current);
    return current.end;
}

const char *sk_macro_query(sk_arena *arena, const char *sql) {
    const char *body = sk_view_query(sql);
    return is_among(token_at(body), "table") ? token_at(body).end : sk_arena_format(arena, "SELECT %s", body);
}

/* ---- PIVOT ---- */

static const char after_columns[] = "group order limit offset union intersect except";

/* The ON of the PIVOT itself is the last one, since those of the joins in its source come first. */
static const char *find_columns(token pivot) {
    const char *columns = NULL;
    for (token current = next_outside(pivot); !ends_group(current) && !is_among(current, after_columns);
         current = next_outside(current))
        if (is_among(current, "on"))
            columns = current.end;
    return columns;
}

/* Replaces the text from `place` up to `resume`. */
typedef struct {
    const char *place;
    const char *resume;
    const char *text;
    const char *column; /* where it adds a list of values: the start of the column's expression */
    token pivot;
} edit;
typedef SK_LIST(edit) edits;

/* The subquery of IN (...) moves in among the PIVOT's sources, where the access rules still see it. */
static void pin_subquery(sk_arena *arena, token pivot, token bracket, edits *list) {
    const char *end = next_outside(bracket).start;
    const char *source =
        sk_arena_format(arena, " %.*s CROSS JOIN ", (int)(end - bracket.start), bracket.start);
    SK_PUSH(arena, *list, (edit){pivot.end, pivot.end, source});
    SK_PUSH(arena, *list, (edit){bracket.start, end, "(NULL) "});
}

static void pin_columns(sk_arena *arena, token pivot, const char *columns, edits *list) {
    for (token current = token_at(columns);; current = token_at(current.end)) {
        const char *column = current.start;
        bool listed = false;
        for (; !ends_group(current) && !is_among(current, ", using") && !is_among(current, after_columns);
             current = next_outside(current)) {
            if (!is_among(current, "in"))
                continue;
            listed = true;
            token bracket = token_at(current.end);
            if (is_among(bracket, "(") && is_among(token_at(bracket.end), "select from with values"))
                pin_subquery(arena, pivot, bracket, list);
        }
        if (!listed)
            SK_PUSH(arena, *list, (edit){current.start, current.start, "\nIN (NULL) ", column, pivot});
        if (!is_among(current, ","))
            return;
    }
}

static int by_place(const void *left, const void *right) {
    const char *first = ((const edit *)left)->place;
    const char *second = ((const edit *)right)->place;
    return (first > second) - (first < second);
}

/* In the order of the text, so that a PIVOT comes after those that it reads. */
static edits find_pins(sk_arena *arena, const char *sql) {
    enum {
        MOST_PIVOTS = 100
    };
    edits list = {0};
    size_t pivots = 0;
    for (token current = token_at(sql); current.start != current.end; current = token_at(current.end)) {
        if (!is_among(current, "pivot pivot_wider") || ++pivots > MOST_PIVOTS)
            continue;
        const char *columns = find_columns(current);
        if (columns != NULL)
            pin_columns(arena, current, columns, &list);
    }
    if (list.count > 0)
        qsort(list.items, list.count, sizeof *list.items, by_place);
    return list;
}

const char *sk_pin_pivots(sk_arena *arena, const char *sql) {
    edits list = find_pins(arena, sql);
    if (list.count == 0)
        return NULL;
    sk_buffer pinned = {0};
    SK_EACH (change, list) {
        if (change->place < sql)
            continue;
        sk_buffer_add(&pinned, sql, change->place - sql);
        sk_buffer_add_text(&pinned, change->text);
        sql = change->resume;
    }
    sk_buffer_add_text(&pinned, sql);
    return sk_buffer_finish(&pinned, arena);
}

/* The end of the statement's leading CTEs that come before a place, or NULL if it sees any others. */
static const char *end_of_ctes(const char *sql, const char *place) {
    token current = token_at(sql);
    const char *end = sql;
    const char *rest = sql;
    bool recursive = is_among(token_at(current.end), "recursive");
    for (bool more = is_among(current, "with"); more && !ends_group(current);) {
        token body = next_outside(current);
        if (!is_among(current, "as materialized") || !is_among(body, "(")) {
            current = body;
            continue;
        }
        current = next_outside(body);
        if (current.start > place) {
            if (recursive)
                return NULL;
            rest = body.end;
            break;
        }
        rest = end = current.start;
        more = is_among(current, ",");
    }
    for (current = token_at(rest); current.start < place; current = token_at(current.end))
        if (is_among(current, "with"))
            return NULL;
    return end;
}

/* It is the query that DuckDB itself runs for the values. A zero character would not survive as a C string.
 */
const char *sk_pivot_query(sk_arena *arena, const char *sql) {
    edits list = find_pins(arena, sql);
    SK_EACH (each, list)
        if (each->column == NULL)
            return NULL;
    const edit *first = list.items;
    const char *ctes = first != NULL ? end_of_ctes(sql, first->pivot.start) : NULL;
    if (ctes == NULL)
        return NULL;
    const char *source_end = find_columns(first->pivot) - strlen("on");
    const char *column = sk_arena_text_n(arena, first->column, first->place - first->column);
    return sk_arena_format(arena,
                           "%.*s\nSELECT CASE WHEN instr(v, chr(0)) = 0 THEN v END FROM (SELECT DISTINCT "
                           "CAST((%s\n) AS VARCHAR) FROM %.*s\nWHERE (%s\n) IS NOT NULL) AS pivoted(v) "
                           "ORDER BY v LIMIT %d",
                           (int)(ctes - sql), sql, column, (int)(source_end - first->pivot.end),
                           first->pivot.end, column, SK_MOST_PIVOT_COLUMNS + 1);
}

const char *sk_fill_pivot(sk_arena *arena, const char *sql, sk_texts values) {
    edits list = find_pins(arena, sql);
    if (list.count == 0)
        return sql;
    sk_buffer filled = {0};
    sk_buffer_add(&filled, sql, list.items->place - sql);
    SK_EACH (value, values) {
        sk_buffer_add_text(&filled, value == values.items ? "\nIN (" : ", ");
        sk_buffer_add_literal(&filled, *value);
    }
    sk_buffer_format(&filled, ") %s", list.items->place);
    return sk_buffer_finish(&filled, arena);
}
