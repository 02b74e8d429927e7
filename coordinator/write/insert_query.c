#include "coordinator/write/insert_query.h"

#include "coordinator/write/grammar.h"

enum {
    BIGINT_DIGITS = 18
};

/* What a column of VALUES holds beside NULLs, as bits. */
enum {
    HOLDS_STRING = 1,
    HOLDS_INTEGER = 2,
    HOLDS_OTHER = 4,
};

bool sk_insert_lists_values(const sk_write_syntax *syntax) {
    sk_tokens rest = syntax->query;
    if (rest.text == NULL)
        return true;
    if (syntax->by_name || !sk_accept(&rest, "values"))
        return false;
    for (sk_tokens row; sk_accept_group(&rest, &row) && sk_accept(&rest, ",");) {
    }
    return sk_at_end(&rest);
}

static unsigned classify(sk_tokens cell) {
    bool negative = sk_accept(&cell, "-");
    const sk_token *token = cell.next;
    if (token + 1 != cell.end || token->replacement != NULL)
        return HOLDS_OTHER;
    if (token->kind == SK_TOKEN_STRING && !negative)
        return HOLDS_STRING;
    bool integer = token->end - token->start <= BIGINT_DIGITS;
    for (uint32_t i = token->start; integer && i < token->end; i++)
        integer = cell.text[i] >= '0' && cell.text[i] <= '9';
    return integer ? HOLDS_INTEGER : sk_peek(cell, "null") ? 0 : HOLDS_OTHER;
}

/*
 * VALUES gives a column the type that its cells share, so (1), ('2.5') would be integers. A cast for each
 * cell prevents that, but costs planning time, and is left out where the shared type loses nothing.
 */
static bool needs_casts(unsigned held, const sk_type *type) {
    if (held == HOLDS_STRING)
        return sk_kind_is_nested(type->kind) || type->kind == SK_KIND_BLOB;
    if (held == HOLDS_INTEGER)
        return !sk_kind_is_number(type->kind) && type->kind != SK_KIND_VARCHAR;
    return held != 0;
}

static bool check_count(size_t targets, size_t given, sk_error *error) {
    return targets == given ||
           sk_fail(error, SK_STATE_SYNTAX, "INSERT has %zu target columns, but its query gives %zu", targets,
                   given);
}

/* The cells of all the rows, one row after another. */
static bool read_cells(sk_arena *arena, sk_tokens rest, size_t width, sk_token_runs *cells, sk_error *error) {
    sk_accept(&rest, "values");
    for (sk_tokens row; sk_accept_group(&rest, &row); sk_accept(&rest, ",")) {
        sk_token_runs items = sk_split_items(arena, row);
        if (!check_count(width, items.count, error))
            return false;
        SK_EACH (cell, items) {
            if (sk_at_end(cell))
                return sk_fail_syntax(cell, error);
            SK_PUSH(arena, *cells, *cell);
        }
    }
    return cells->count > 0 || sk_fail_syntax(&rest, error);
}

static void add_rows(sk_arena *arena, const sk_design *design, sk_numbers targets, sk_token_runs cells,
                     sk_buffer *sql) {
    unsigned *held = SK_NEW_ARRAY(arena, unsigned, targets.count);
    for (size_t i = 0; i < cells.count; i++)
        held[i % targets.count] |= classify(cells.items[i]);
    for (size_t i = 0; i < cells.count; i++) {
        size_t place = i % targets.count;
        const sk_design_column *column = &design->columns.items[targets.items[place]];
        sk_buffer_add_text(sql, i == 0 ? "VALUES (" : place == 0 ? "),(" : ",");
        if (needs_casts(held[place], column->type))
            sk_add_value(sql, cells.items[i], column);
        else
            sk_add_run(sql, cells.items[i]);
    }
    sk_buffer_add_text(sql, ")");
}

const char *sk_values_query(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *design,
                            sk_error *error) {
    sk_numbers targets;
    sk_token_runs cells = {0};
    if (syntax->query.text == NULL)
        return sk_arrange_columns(arena, design, (sk_numbers){0}, "SELECT 1");
    if (!sk_design_positions(arena, design, syntax->columns, &targets, error) ||
        !read_cells(arena, syntax->query, targets.count, &cells, error))
        return NULL;
    sk_buffer sql = {0};
    add_rows(arena, design, targets, cells, &sql);
    const char *rows = sk_finish_sql(arena, &sql, syntax->with, error);
    return rows != NULL ? sk_arrange_columns(arena, design, targets, rows) : NULL;
}

/* Whether any of the items may stand for several columns. */
static bool may_expand(const sk_tokens *first, const sk_tokens *end) {
    for (; first < end; first++)
        for (sk_tokens rest = *first; !sk_at_end(&rest); rest.next++)
            if (sk_peek_any(rest, SK_STOPS("*", "columns (", "unnest (")))
                return true;
    return false;
}

/* The column that an item is for, if the item is a string or a parameter with at most an alias. */
static const sk_design_column *target_of(const sk_design *design, sk_numbers targets, sk_token_runs items,
                                         const sk_tokens *item) {
    const sk_tokens *end = items.items + items.count;
    sk_tokens alias = {item->text, item->next + 1, item->end};
    if ((sk_next_kind(item) != SK_TOKEN_STRING && sk_next_kind(item) != SK_TOKEN_PARAMETER) ||
        (!sk_peek(alias, "as") && alias.end - alias.next > 1) || items.count > targets.count)
        return NULL;
    if (items.count == targets.count || !may_expand(items.items, item))
        return &design->columns.items[targets.items[item - items.items]];
    return may_expand(item + 1, end)
               ? NULL
               : &design->columns.items[targets.items[targets.count - (size_t)(end - item)]];
}

/* As in PostgreSQL, this reaches neither into a set operation nor into a subquery. */
const char *sk_select_with_casts(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *design) {
    const char *const *set_operators = SK_STOPS("union", "intersect", "except");
    sk_tokens rest = syntax->query;
    sk_tokens group;
    sk_numbers targets;
    sk_take_until(&rest, set_operators);
    if (!sk_at_end(&rest) || syntax->by_name ||
        !sk_design_positions(arena, design, syntax->columns, &targets, &(sk_error){0}))
        return NULL;
    rest = syntax->query;
    while (sk_accept_group(&rest, &group))
        rest = group;
    sk_take_until(&rest, SK_STOPS("select"));
    if (sk_accept(&rest, "select distinct on"))
        sk_accept_group(&rest, &group);
    else if (!sk_accept(&rest, "select distinct") && !sk_accept(&rest, "select all") &&
             !sk_accept(&rest, "select"))
        return NULL;
    sk_token_runs items = sk_split_items(
        arena, sk_take_until(&rest, SK_STOPS("from", "where", "group by", "having", "order by", "limit")));
    sk_buffer sql = {0};
    sk_tokens left = syntax->query;
    SK_EACH (item, items) {
        const sk_design_column *column = target_of(design, targets, items, item);
        if (column == NULL || !needs_casts(HOLDS_STRING, column->type))
            continue;
        sk_add_run(&sql, (sk_tokens){left.text, left.next, item->next});
        sk_buffer_add_text(&sql, " ");
        sk_add_value(&sql, (sk_tokens){left.text, item->next, item->next + 1}, column);
        sk_buffer_add_text(&sql, " ");
        left.next = item->next + 1;
    }
    if (sql.size == 0)
        return NULL;
    sk_add_run(&sql, left);
    return sk_finish_sql(arena, &sql, syntax->with, &(sk_error){0});
}

bool sk_insert_targets(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *design,
                       sk_columns given, sk_numbers *targets, sk_error *error) {
    sk_texts names = syntax->columns;
    for (size_t i = 0; syntax->by_name && i < given.count; i++)
        SK_PUSH(arena, names, given.items[i].name);
    return sk_design_positions(arena, design, names, targets, error) &&
           check_count(targets->count, given.count, error);
}

const char *sk_arrange_columns(sk_arena *arena, const sk_design *design, sk_numbers targets,
                               const char *query) {
    size_t *sources = SK_NEW_ARRAY(arena, size_t, design->columns.count); /* counted from 1 */
    bool in_place = targets.count == design->columns.count;
    for (size_t i = 0; i < targets.count; i++) {
        sources[targets.items[i]] = i + 1;
        in_place &= targets.items[i] == i;
    }
    if (in_place)
        return query;
    sk_buffer sql = {0};
    for (size_t i = 0; i < design->columns.count; i++) {
        sk_buffer_add_text(&sql, i == 0 ? "SELECT " : ", ");
        if (sources[i] > 0)
            sk_buffer_format(&sql, "#%zu", sources[i]);
        else
            sk_add_default(&sql, &design->columns.items[i]);
    }
    sk_buffer_format(&sql, " FROM (%s\n)", query);
    return sk_buffer_finish(&sql, arena);
}
