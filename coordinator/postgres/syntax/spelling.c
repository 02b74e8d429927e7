#include "coordinator/postgres/syntax/spelling.h"

#include "coordinator/postgres/syntax/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Any operator that DuckDB does not know has the precedence that PostgreSQL gives to all of these. */
#define ANY_OPERATOR " @@@ "

typedef struct {
    sk_spelling *spelling;
    const sk_token *after_jsonb; /* an arrow here goes on with a chain of operators on a jsonb */
} speller;

static void replace(sk_tokens *at, sk_token *end, const char *text) {
    for (sk_token *first = at->next; at->next != end; at->next++)
        at->next->replacement = at->next == first ? text : "";
}

static void disguise(const speller *self, sk_tokens *at, sk_token *end, const char *text, const char *name) {
    self->spelling->names[at->next - self->spelling->tokens.next] = name;
    self->spelling->disguised = true;
    replace(at, end, text);
}

static bool follows(const speller *self, sk_tokens at, const char *phrase) {
    at.next -= at.next > self->spelling->tokens.next;
    return sk_peek(at, phrase);
}

/* Consumes symbols that touch, as the lexer gives them one by one. */
static bool accept_symbols(sk_tokens *at, const char *symbols) {
    bool found = sk_next_kind(at) == SK_TOKEN_SYMBOL &&
                 strncmp(at->text + at->next->start, symbols, strlen(symbols)) == 0;
    at->next += found ? SK_MIN((ptrdiff_t)strlen(symbols), at->end - at->next) : 0;
    return found;
}

/* DuckDB takes # for a column's position and ? for a parameter, and binds -> and ->> more loosely than AND.
 */
static bool spell_operator(speller *self, sk_tokens *at) {
    static const char *const symbols[] = {"#>>", "#>", "#-", "?|", "?&", "?", "->>", "->", "#"};
    for (size_t i = 0; i < SK_COUNT(symbols); i++) {
        sk_tokens rest = *at;
        if (!accept_symbols(&rest, symbols[i]))
            continue;
        bool position =
            strcmp(symbols[i], "#") == 0 && (!self->spelling->postgres || rest.next->start == at->next->end);
        if (position || (symbols[i][0] == '-' && !self->spelling->postgres && at->next != self->after_jsonb))
            return false;
        disguise(self, at, rest.next, ANY_OPERATOR, symbols[i]);
        self->after_jsonb = rest.next + 1;
        return true;
    }
    return false;
}

static void note_jsonb(speller *self, sk_tokens at) {
    const char *word = at.text + at.next->start;
    sk_tokens arguments;
    if (sk_next_kind(&at) == SK_TOKEN_WORD &&
        (strncasecmp(word, "jsonb", 5) == 0 || sk_peek(at, "to_jsonb"))) {
        at.next++;
        (void)(sk_accept_group(&at, &arguments) || sk_accept(&at, ")"));
        self->after_jsonb = at.next;
    }
}

/* OPERATOR(pg_catalog.+) is +, and OPERATOR(pg_catalog.~) is PostgreSQL's ~ in either dialect. */
static bool spell_qualified_operator(speller *self, sk_tokens *at) {
    sk_tokens rest = *at;
    sk_tokens inside;
    if (!sk_accept(&rest, "operator") || !sk_accept_group(&rest, &inside) ||
        !sk_accept(&inside, "pg_catalog .") || sk_next_kind(&inside) != SK_TOKEN_SYMBOL)
        return false;
    const char *symbols = sk_render(self->spelling->arena, inside, SIZE_MAX);
    if (sk_is_listed(symbols, "~ !~"))
        disguise(self, at, rest.next, ANY_OPERATOR, symbols[0] == '~' ? "pg_catalog.~" : "pg_catalog.!~");
    else if (sk_is_listed(symbols, "#>> #> #- ?| ?& ? ->> ->"))
        disguise(self, at, rest.next, ANY_OPERATOR, symbols);
    else
        replace(at, rest.next, sk_arena_format(self->spelling->arena, " %s ", symbols));
    return true;
}

/* DuckDB's parser does not take every type's name after a schema, and its binder finds none there. */
static bool spell_qualified_type(const speller *self, sk_tokens *at) {
    sk_tokens rest = *at;
    if (!(follows(self, *at, ":") || follows(self, *at, "as")) || !sk_accept(&rest, "pg_catalog ."))
        return false;
    replace(at, rest.next, "");
    return true;
}

/* DuckDB has ANY and ALL only after a comparison. The rest of x LIKE ANY (a) becomes an operator with a as
 * its operand. */
static bool spell_quantified_match(speller *self, sk_tokens *at) {
    static const char *const matches[][2] = {{"like", "~~"},        {"not like", "!~~"}, {"ilike", "~~*"},
                                             {"not ilike", "!~~*"}, {"~ ~", "~~"},       {"! ~ ~", "!~~"},
                                             {"~ ~ *", "~~*"},      {"! ~ ~ *", "!~~*"}, {"~", "~"},
                                             {"! ~", "!~"},         {"~ *", "~*"},       {"! ~ *", "!~*"}};
    for (size_t i = 0; i < SK_COUNT(matches); i++) {
        sk_tokens rest = *at;
        if (!sk_accept(&rest, matches[i][0]) ||
            !(sk_peek(rest, "any (") || sk_peek(rest, "some (") || sk_peek(rest, "all (")))
            continue;
        const char *name = sk_arena_format(self->spelling->arena, "%s_%s", matches[i][1],
                                           sk_peek(rest, "all") ? "all" : "any");
        rest.next++;
        disguise(self, at, rest.next, sk_peek(rest, "( select") ? ANY_OPERATOR "ARRAY" : ANY_OPERATOR, name);
        return true;
    }
    return false;
}

/* DuckDB drops the types in json_to_record(x) AS r(a int), so each name takes its type with it: "a int". */
static bool spell_record(speller *self, sk_tokens *at) {
    sk_tokens rest = *at;
    sk_tokens list;
    if (!(sk_accept(&rest, "json_to_record") || sk_accept(&rest, "jsonb_to_record") ||
          sk_accept(&rest, "json_to_recordset") || sk_accept(&rest, "jsonb_to_recordset")) ||
        !sk_accept_group(&rest, &list))
        return false;
    sk_accept(&rest, "as");
    if (sk_accept_name(self->spelling->arena, &rest, true) == NULL || !sk_accept_group(&rest, &list))
        return false;
    for (sk_tokens column = list, group; !sk_at_end(&list); sk_accept(&list, ","), column = list) {
        while (!sk_at_end(&list) && !sk_peek(list, ","))
            list.next += !sk_accept_group(&list, &group);
        column.end = list.next;
        sk_buffer name = {0};
        sk_buffer_add_identifier(&name, sk_render(self->spelling->arena, column, SIZE_MAX));
        replace(&column, list.next, sk_buffer_finish(&name, self->spelling->arena));
    }
    return false;
}

/* In PostgreSQL these may name a column without AS. */
static bool is_bare_label(const speller *self, sk_tokens at, const char *word) {
    static const char labels[] = "week quarter decade century millennium name value key type text data time "
                                 "level version position label size source index number comment role share";
    const sk_token *first = self->spelling->tokens.next;
    sk_tokens after = {at.text, at.next + 1, at.end};
    if (at.next - first < 2 || !sk_is_listed(word, labels) ||
        !(sk_at_end(&after) || sk_peek(after, ",") || sk_peek(after, "from")))
        return false;
    sk_tokens before = {at.text, at.next - 2, at.end};
    bool literal = at.next[-1].kind == SK_TOKEN_NUMBER || at.next[-1].kind == SK_TOKEN_STRING;
    return literal ? !sk_peek(before, "interval") && !sk_peek(before, "-") : follows(self, at, ")");
}

/* DuckDB reads B'101' and X'1F' as the strings b101 and x1F. */
static bool spell_bits(const speller *self, sk_tokens *at) {
    sk_tokens rest = *at;
    bool hexadecimal = sk_accept(&rest, "x");
    if (!(hexadecimal || sk_accept(&rest, "b")) || sk_next_kind(&rest) != SK_TOKEN_STRING ||
        rest.next->start != at->next->end)
        return false;
    const char *digits = sk_accept_value(self->spelling->arena, &rest);
    sk_buffer bits = {0};
    for (; hexadecimal && isxdigit((unsigned char)*digits); digits++)
        for (long value = strtol((char[]){*digits, '\0'}, NULL, 16), bit = 8; bit > 0; bit /= 2)
            sk_buffer_add_text(&bits, value & bit ? "1" : "0");
    sk_buffer_add_text(&bits, digits);
    sk_buffer sql = {0};
    sk_buffer_add_literal(&sql, sk_buffer_finish(&bits, self->spelling->arena));
    sk_buffer_add_text(&sql, "::BIT");
    replace(at, rest.next, sk_buffer_finish(&sql, self->spelling->arena));
    return true;
}

static bool spell_postgres_word(speller *self, sk_tokens *at) {
    sk_arena *arena = self->spelling->arena;
    sk_tokens rest = *at;
    sk_tokens inside;
    if (sk_accept(&rest, "similar to") || sk_accept(&rest, "not similar to")) {
        bool negated = sk_peek(*at, "not");
        disguise(self, at, rest.next, negated ? "NOT LIKE" : "LIKE", negated ? "not_similar" : "similar");
    } else if (sk_accept(&rest, "between symmetric") || sk_accept(&rest, "not between symmetric")) {
        disguise(self, at, rest.next, sk_peek(*at, "not") ? "NOT BETWEEN" : "BETWEEN", "symmetric");
    } else if (sk_accept(&rest, "count (") && rest.end - rest.next > 3 &&
               sk_peek((sk_tokens){rest.text, rest.next + 1, rest.end}, ". * )")) {
        rest.next++;
        replace(&rest, rest.next + 2, ""); /* DuckDB reads count(t.*) as count(*) */
        at->next++;
    } else if ((rest = *at,
                sk_accept(&rest, "tablesample bernoulli") || sk_accept(&rest, "tablesample system")) &&
               sk_accept_group(&rest, &inside) && inside.end[-1].kind == SK_TOKEN_NUMBER) {
        inside.end->replacement = " PERCENT)";
        at->next++;
    } else if (sk_next_kind(at) == SK_TOKEN_WORD) {
        rest = *at;
        const char *word = sk_accept_name(arena, &rest, true);
        replace(at, rest.next, is_bare_label(self, *at, word) ? sk_arena_format(arena, "AS %s", word) : word);
    } else {
        return false;
    }
    return true;
}

/* The tree does not keep whether a CTE is materialized. */
static void note_cte_hint(const speller *self, sk_tokens at) {
    const char *hint = sk_peek(at, "as materialized (")       ? "MATERIALIZED "
                       : sk_peek(at, "as not materialized (") ? "NOT MATERIALIZED "
                                                              : NULL;
    const sk_token *first = self->spelling->tokens.next;
    if (hint == NULL || at.next == first)
        return;
    for (bool listed = follows(self, at, ")"); listed && at.next - first > 1; at.next--)
        listed = !follows(self, at, "(");
    at.next--;
    const char *name = sk_accept_name(self->spelling->arena, &at, self->spelling->postgres);
    if (name != NULL)
        sk_ast_set_text(self->spelling->cte_hints, name, hint);
}

sk_spelling sk_spell(sk_arena *arena, const char *sql, bool postgres) {
    sk_spelling spelling = {arena, sk_tokenize(arena, sql), .postgres = postgres, .cte_hints = json_object()};
    size_t count = (size_t)(spelling.tokens.end - spelling.tokens.next);
    spelling.names = SK_NEW_ARRAY(arena, const char *, count + 1);
    spelling.offsets = SK_NEW_ARRAY(arena, uint32_t, count + 1);
    speller self = {&spelling};
    for (sk_tokens at = spelling.tokens; !sk_at_end(&at);) {
        note_jsonb(&self, at);
        note_cte_hint(&self, at);
        if (at.next->replacement != NULL ||
            !(spell_operator(&self, &at) || spell_qualified_operator(&self, &at) ||
              spell_qualified_type(&self, &at) || spell_quantified_match(&self, &at) ||
              spell_record(&self, &at) ||
              (postgres && (spell_bits(&self, &at) || spell_postgres_word(&self, &at)))))
            at.next++;
    }
    for (size_t i = 0; i < count; i++) {
        const sk_token *token = &spelling.tokens.next[i];
        size_t length = token->replacement != NULL ? strlen(token->replacement) : token->end - token->start;
        spelling.offsets[i + 1] = spelling.offsets[i] + (uint32_t)length + token[1].start - token->end;
    }
    spelling.text = sk_render(arena, spelling.tokens, SIZE_MAX);
    return spelling;
}

/* ---- Back in the tree ---- */

sk_tokens sk_spelling_source(const sk_spelling *spelling, const sk_ast *node) {
    const sk_ast *location = sk_ast_get(node, "query_location");
    sk_tokens source = spelling->tokens;
    size_t low = 0;
    for (size_t high = (size_t)(source.end - source.next); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(spelling->offsets[middle] <= json_integer_value(location) ? &low : &high) = middle;
    }
    source.next = json_is_integer(location) ? source.next + low : source.end;
    return source;
}

/* The tokens from the name of a cast's type: after :: or AS, or before the string of DATE '2024-01-01'. */
static sk_tokens written_type(const sk_spelling *spelling, const sk_ast *cast) {
    sk_tokens at = sk_spelling_source(spelling, cast);
    sk_tokens inside;
    if (sk_accept(&at, ": :"))
        return at;
    if ((sk_accept(&at, "cast") || sk_accept(&at, "try_cast")) && sk_accept_group(&at, &inside)) {
        for (sk_tokens group; !sk_at_end(&inside) && !sk_accept(&inside, "as");)
            inside.next += !sk_accept_group(&inside, &group);
        return inside;
    }
    at = sk_spelling_source(spelling, sk_ast_get(cast, "child"));
    if (sk_next_kind(&at) != SK_TOKEN_STRING || at.next == spelling->tokens.next)
        return (sk_tokens){at.text, at.end, at.end};
    at.next--;
    for (bool modified = sk_peek(at, ")"); modified && at.next > spelling->tokens.next; at.next--)
        modified = !sk_peek(at, "(");
    return at;
}

static bool restore_cast(const sk_spelling *spelling, sk_ast *cast) {
    sk_buffer target = {0};
    bool known = sk_ast_add_type(&target, sk_ast_get(cast, "cast_type"));
    sk_ast_set_text(cast, "target", sk_buffer_text(&target));
    sk_buffer_free(&target);
    json_object_del(cast, "cast_type");
    sk_tokens at = written_type(spelling, cast);
    (void)(sk_accept(&at, "pg_catalog .") || sk_accept(&at, "\"pg_catalog\" ."));
    bool quoted_char = sk_peek(at, "\"char\"");
    const char *name = sk_accept_name(spelling->arena, &at, true);
    if (name != NULL)
        sk_ast_set_text(cast, "written",
                        quoted_char                                   ? "\"char\""
                        : name[0] != 'b' && sk_accept(&at, "varying") ? "varchar"
                                                                      : name);
    if (sk_accept(&at, "(") && sk_next_kind(&at) == SK_TOKEN_NUMBER)
        json_object_set_new(cast, "length", json_integer(strtoll(at.text + at.next->start, NULL, 10)));
    /* DuckDB names a column after the cast as it was written. */
    const sk_ast *length = sk_ast_get(cast, "length");
    if (!spelling->postgres && length != NULL && sk_ast_is(cast, "target", "VARCHAR"))
        sk_ast_set_text(cast, "target",
                        sk_arena_format(spelling->arena, "VARCHAR(%lld)", json_integer_value(length)));
    else if (!spelling->postgres && length == NULL && name != NULL &&
             sk_ast_is(cast, "target", "DECIMAL(18,3)"))
        sk_ast_set_text(cast, "target", "DECIMAL");
    return known;
}

static void restore_operator(const sk_spelling *spelling, sk_ast *node) {
    const char *name = spelling->names[sk_spelling_source(spelling, node).next - spelling->tokens.next];
    if (name != NULL) {
        sk_ast_set_text(node, "function_name", name);
        json_object_set_new(node, "is_operator", json_true());
    }
}

bool sk_spelling_restore(const sk_spelling *spelling, sk_ast *tree) {
    bool known = !sk_ast_is(tree, "class", "CAST") || restore_cast(spelling, tree);
    if (spelling->disguised && sk_ast_is(tree, "class", "FUNCTION BETWEEN"))
        restore_operator(spelling, tree);
    SK_AST_EACH(entry, tree, "map")
    sk_ast_set_text(entry, "hint", sk_ast_text(spelling->cte_hints, sk_ast_text(entry, "key")));
    for (size_t i = 0; i < json_array_size(tree); i++)
        known &= sk_spelling_restore(spelling, json_array_get(tree, i));
    for (void *each = json_object_iter(tree); each != NULL; each = json_object_iter_next(tree, each))
        known &= sk_spelling_restore(spelling, json_object_iter_value(each));
    return known;
}
