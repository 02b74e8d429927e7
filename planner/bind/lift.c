#include "planner/bind/lift.h"

#include "skein/binder.h"
#include "skein/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LOOKUP = 1000, /* bytes */
    LEAST_LIFTED_CELLS = 2000,
    MOST_DIGITS = 18,
    MOST_DECIMAL_DIGITS = 15, /* a DOUBLE holds these exactly */
};

/* ---- One literal ---- */

/* Literals of one shape have one type, and fit the same types. */
typedef struct {
    sk_literal_value value;
    uint32_t shape;
} literal;

static uint32_t bit_length(uint64_t number) {
    return number == 0 ? 0 : 64 - (uint32_t)__builtin_clzll(number);
}

static bool parse_number(const char *text, literal *found) {
    static const char DIGITS[] = "0123456789";
    bool negative = text[0] == '-';
    size_t whole = strspn(text + negative, DIGITS);
    const char *rest = text + negative + whole;
    size_t scale = rest[0] == '.' ? strspn(rest + 1, DIGITS) : 0;
    if (scale > 0) {
        *found = (literal){{SK_LITERAL_DECIMAL, text}, (uint32_t)(whole << 8U | scale)};
        return rest[1 + scale] == '\0' && whole + scale <= MOST_DECIMAL_DIGITS;
    }
    uint64_t magnitude = strtoull(text + negative, NULL, 10);
    *found = (literal){{SK_LITERAL_INTEGER, text, strtoll(text, NULL, 10)},
                       (uint32_t)negative << 16U | bit_length(magnitude) << 8U | bit_length(magnitude - 1)};
    return rest[0] == '\0' && whole > 0 && whole <= MOST_DIGITS && !(negative && magnitude == 0);
}

static const char *accept_string(sk_arena *arena, sk_tokens *tokens) {
    if (sk_next_kind(tokens) != SK_TOKEN_STRING || tokens->text[tokens->next->start] != '\'')
        return NULL;
    const char *text = sk_accept_value(arena, tokens);
    for (const char *each = text; *each != '\0'; each++)
        if (iscntrl((unsigned char)*each))
            return NULL;
    return text;
}

/* A client's parameter arrives as CAST('7' AS INTEGER). */
static bool accept_cast_integer(sk_arena *arena, sk_tokens *tokens, literal *found) {
    static const char *const TYPES[] = {"as smallint )", "as integer )", "as bigint )"};
    const char *text = accept_string(arena, tokens);
    if (text == NULL || !parse_number(text, found) || found->value.kind != SK_LITERAL_INTEGER)
        return false;
    for (uint32_t i = 0; i < SK_COUNT(TYPES); i++)
        if (sk_accept(tokens, TYPES[i])) {
            found->shape |= (i + 1) << 20U;
            return bit_length((uint64_t)llabs(found->value.integer)) < 16U << i;
        }
    return false;
}

static bool accept_bare(sk_arena *arena, sk_tokens *tokens, literal *found) {
    *found = (literal){0};
    bool negative = sk_accept(tokens, "-");
    if (sk_next_kind(tokens) == SK_TOKEN_NUMBER) {
        const char *digits = sk_accept_value(arena, tokens);
        return parse_number(negative ? sk_arena_format(arena, "-%s", digits) : digits, found);
    }
    if (negative)
        return false;
    if (sk_accept(tokens, "null"))
        return true;
    if (sk_accept(tokens, "cast ("))
        return accept_cast_integer(arena, tokens, found);
    if (sk_peek(*tokens, "true") || sk_peek(*tokens, "false"))
        found->value = (sk_literal_value){SK_LITERAL_BOOLEAN, sk_accept_value(arena, tokens)};
    else if (sk_accept(tokens, "date"))
        found->value = (sk_literal_value){SK_LITERAL_DATE, accept_string(arena, tokens)};
    else
        found->value = (sk_literal_value){SK_LITERAL_STRING, accept_string(arena, tokens)};
    return found->value.text != NULL;
}

static bool accept_literal(sk_arena *arena, sk_tokens *tokens, literal *found) {
    bool bracketed = sk_accept(tokens, "(");
    bool accepted = accept_bare(arena, tokens, found) && (!bracketed || sk_accept(tokens, ")"));
    found->shape |= (uint32_t)found->value.kind << 24U;
    return accepted;
}

/* ---- Lifts ---- */

typedef struct {
    sk_arena *arena;
    const char *text;
    uint32_t copied; /* the text before this is in `sql` */
    sk_buffer sql;
    sk_lifts lifts;
} lifter;

static void replace(lifter *self, const sk_token *first, const sk_token *after, const char *sql,
                    sk_lift lift) {
    sk_buffer_add(&self->sql, self->text + self->copied, first->start - self->copied);
    sk_buffer_add_text(&self->sql, sql);
    self->copied = after[-1].end;
    SK_PUSH(self->arena, self->lifts, lift);
}

static bool ends_comparison(sk_tokens tokens) {
    static const char *const FOLLOWERS[] = {")", ";", "and", "or", "group", "order", "limit"};
    for (size_t i = 0; i < SK_COUNT(FOLLOWERS); i++)
        if (sk_peek(tokens, FOLLOWERS[i]))
            return true;
    return sk_at_end(&tokens);
}

static void lift_operand(lifter *self, sk_tokens *tokens) {
    sk_tokens ahead = *tokens;
    literal found;
    if (!accept_literal(self->arena, &ahead, &found) || !ends_comparison(ahead) ||
        (found.value.kind != SK_LITERAL_INTEGER && found.value.kind != SK_LITERAL_STRING))
        return;
    sk_lift lift = {SK_LIFT_OPERAND, 1};
    SK_PUSH(self->arena, lift.cells, found.value);
    replace(self, tokens->next, ahead.next,
            sk_arena_format(self->arena, "(" SK_LIFT_PARAMETER "%zu)", self->lifts.count), lift);
    *tokens = ahead;
}

/* A list being read. Its samples are the rows that show a column a new shape, so they have the types of all.
 */
typedef struct {
    sk_lift lift;
    SK_LIST(sk_numbers) shapes;
    sk_buffer samples;
} sampler;

static bool accept_row(lifter *self, sk_tokens *tokens, sampler *list) {
    const sk_token *first = tokens->next;
    bool bracketed = list->lift.kind == SK_LIFT_ROWS;
    bool is_sample = false;
    size_t width = 0;
    if (bracketed && !sk_accept(tokens, "("))
        return false;
    do {
        literal found;
        if (!accept_literal(self->arena, tokens, &found))
            return false;
        if (width == list->shapes.count)
            SK_PUSH(self->arena, list->shapes, (sk_numbers){0});
        sk_numbers *seen = &list->shapes.items[width++];
        is_sample |= !sk_numbers_contain(*seen, found.shape);
        sk_numbers_add(self->arena, seen, found.shape);
        SK_PUSH(self->arena, list->lift.cells, found.value);
    } while (bracketed && sk_accept(tokens, ","));
    if (bracketed && !sk_accept(tokens, ")"))
        return false;
    if (is_sample)
        sk_buffer_format(&list->samples, "%.*s, ", (int)(tokens->next[-1].end - first->start),
                         self->text + first->start);
    list->lift.width = list->lift.width == 0 ? width : list->lift.width;
    return width == list->lift.width;
}

static void lift_list(lifter *self, sk_tokens *tokens, bool rows) {
    sampler list = {.lift.kind = rows ? SK_LIFT_ROWS : SK_LIFT_LIST};
    const sk_token *first = tokens->next;
    sk_tokens ahead = *tokens;
    bool plain;
    do
        plain = accept_row(self, &ahead, &list);
    while (plain && sk_accept(&ahead, ","));
    if (plain && list.lift.cells.count >= LEAST_LIFTED_CELLS && (rows || sk_peek(ahead, ")"))) {
        const char *parameter = sk_arena_format(self->arena, SK_LIFT_PARAMETER "%zu", self->lifts.count);
        sk_buffer_format(&list.samples, rows ? "(CASE WHEN CAST(%s AS BOOLEAN) THEN NULL END" : "%s",
                         parameter);
        for (size_t i = 1; rows && i <= list.lift.width; i++)
            sk_buffer_add_text(&list.samples, i < list.lift.width ? ", NULL" : ")");
        replace(self, first, ahead.next, sk_buffer_text(&list.samples), list.lift);
        *tokens = ahead;
    }
    sk_buffer_free(&list.samples);
}

sk_lifted sk_lift_literals(sk_arena *arena, const char *sql) {
    size_t length = strlen(sql);
    bool is_short = length <= LONGEST_LOOKUP;
    if (!is_short && length < LEAST_LIFTED_CELLS * strlen("1,"))
        return (sk_lifted){sql};
    lifter self = {arena, sql};
    for (sk_tokens tokens = sk_tokenize(arena, sql); !sk_at_end(&tokens);) {
        if (is_short && (sk_accept(&tokens, "=") || sk_accept(&tokens, "<") || sk_accept(&tokens, ">")))
            lift_operand(&self, &tokens);
        else if (!is_short && sk_accept(&tokens, "in ("))
            lift_list(&self, &tokens, false);
        else if (!is_short && sk_accept(&tokens, "values"))
            lift_list(&self, &tokens, true);
        else
            tokens.next++;
    }
    sk_buffer_add_text(&self.sql, sql + self.copied);
    return (sk_lifted){sk_buffer_finish(&self.sql, arena), self.lifts};
}

const char *sk_without_literals(sk_arena *arena, const char *sql) {
    sk_lifted text = sk_lift_literals(arena, sql);
    SK_EACH (lift, text.lifts)
        if (lift->kind == SK_LIFT_OPERAND && lift->cells.items[0].kind != SK_LITERAL_INTEGER)
            return NULL;
    return text.lifts.count > 0 ? text.sql : NULL;
}
