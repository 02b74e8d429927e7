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
            SK_PUSH(arena, *list, (edit){current.start, current.start, "\nIN (NULL) "});
        if (!is_among(current, ","))
            return;
    }
}

static int by_place(const void *left, const void *right) {
    const char *first = ((const edit *)left)->place;
    const char *second = ((const edit *)right)->place;
    return (first > second) - (first < second);
}

const char *sk_pin_pivots(sk_arena *arena, const char *sql) {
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
    if (list.count == 0)
        return NULL;
    qsort(list.items, list.count, sizeof *list.items, by_place);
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
