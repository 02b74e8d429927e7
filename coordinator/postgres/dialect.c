#include "coordinator/postgres/dialect.h"

#include "coordinator/system/functions.h"
#include "coordinator/system/relations.h"

#include <string.h>
#include <strings.h>

/* Catalog queries are short. The bound keeps the rules, which look ahead and back, from taking the loop's
 * time. */
enum {
    LONGEST_CATALOG_QUERY = 5000,
    LONGEST_NAME = 63
};

typedef struct {
    sk_arena *arena;
    sk_tokens all;
    const sk_identity *identity;
    bool has_from;
    int depth; /* of parentheses, at the token in hand */
} translation;

static sk_tokens from(const translation *self, sk_token *token) {
    return (sk_tokens){self->all.text, token, self->all.end};
}

static bool follows(const translation *self, sk_token *token, const char *word) {
    return token > self->all.next && sk_peek(from(self, token - 1), word);
}

/* The value of a word or a quoted name, or else the empty string. */
static const char *name_at(const translation *self, sk_token *token) {
    sk_tokens at = from(self, token);
    const char *name =
        token->end - token->start > LONGEST_NAME ? NULL : sk_accept_name(self->arena, &at, true);
    return name != NULL ? name : "";
}

static const char *text_of(const translation *self, const sk_token *token) {
    return token->replacement != NULL
               ? token->replacement
               : sk_arena_text_n(self->arena, self->all.text + token->start, token->end - token->start);
}

static void replace(sk_token *first, const sk_token *end, const char *text) {
    for (sk_token *token = first; token != end; token++) {
        token->replacement = token == first ? text : "";
    }
}

static bool accept_schema(sk_tokens *at, const char *plain, const char *quoted) {
    return sk_accept(at, plain) || sk_accept(at, quoted);
}

#define ACCEPT_SCHEMA(at, name) accept_schema(at, name " .", "\"" name "\" .")

static const char *session_value(const translation *self, sk_tokens *at, bool bare) {
    static const char VERSION[] = "PostgreSQL " SK_SERVER_VERSION " (Skein " SKEIN_VERSION ")";
    const struct {
        const char *call;
        const char *word; /* it could be a column's name, so it counts only where no table is read */
        const char *value;
    } values[] = {
        {"version ( )", NULL, VERSION},
        {"current_schema ( )", "current_schema", "public"},
        {"current_database ( )", "current_catalog", self->identity->database},
        {"current_user ( )", "current_user", self->identity->user},
        {"session_user ( )", "session_user", self->identity->user},
    };
    for (size_t i = 0; i < SK_COUNT(values); i++) {
        if (sk_accept(at, values[i].call) ||
            (bare && values[i].word != NULL && sk_accept(at, values[i].word))) {
            return values[i].value;
        }
    }
    sk_error unknown;
    const char *name = sk_accept(at, "current_setting (") && sk_next_kind(at) == SK_TOKEN_STRING
                           ? sk_accept_value(self->arena, at)
                           : NULL;
    return name != NULL && sk_accept(at, ")")
               ? sk_variables_show(self->identity->variables, self->arena, name, &unknown)
               : NULL;
}

/* Each rule looks at the tokens from `at`, and moves it past those that it has dealt with. */
static bool replace_session_value(const translation *self, sk_tokens *at, bool bare) {
    sk_tokens rest = *at;
    ACCEPT_SCHEMA(&rest, "pg_catalog");
    sk_token *name = rest.next;
    if (sk_next_kind(&rest) != SK_TOKEN_WORD || follows(self, at->next, ".") ||
        follows(self, at->next, "as")) {
        return false;
    }
    sk_buffer sql = {0};
    const char *value = NULL;
    if (sk_accept(&rest, "pg_backend_pid ( )")) {
        sk_buffer_format(&sql, "(%u + 0)", self->identity->process);
    } else if ((value = session_value(self, &rest, bare)) != NULL) {
        sk_buffer_add_text(&sql, "CAST(");
        sk_buffer_add_literal(&sql, value);
        sk_buffer_add_text(&sql, " AS VARCHAR)");
    } else {
        return false;
    }
    bool listed = follows(self, at->next, "select") || (!self->has_from && follows(self, at->next, ","));
    if (self->depth == 0 && listed && (sk_at_end(&rest) || sk_peek(rest, ",") || sk_peek(rest, "from"))) {
        sk_buffer_format(&sql, " AS \"%s\"", name_at(self, name));
    }
    replace(at->next, rest.next, sk_buffer_finish(&sql, self->arena));
    *at = rest;
    return true;
}

/* A table or a struct might be called public, so this is for FROM public.t and public.t.column only. */
static bool replace_public(const translation *self, sk_tokens *at, bool otherwise_used) {
    sk_tokens rest = *at;
    if (!ACCEPT_SCHEMA(&rest, "public") || follows(self, at->next, ".") ||
        (otherwise_used && !follows(self, at->next, "from") && !follows(self, at->next, "join"))) {
        return false;
    }
    at->next->replacement = "main";
    *at = rest;
    return true;
}

static bool replace_catalog_name(const translation *self, sk_tokens *at) {
    sk_tokens rest = *at;
    bool information = ACCEPT_SCHEMA(&rest, "information_schema");
    bool qualified = information || ACCEPT_SCHEMA(&rest, "pg_catalog");
    if (sk_at_end(&rest) || (!qualified && (follows(self, at->next, ".") || follows(self, at->next, "as")))) {
        return false;
    }
    const char *name = name_at(self, rest.next);
    const char *schema = information ? SK_INFORMATION_SCHEMA : SK_CATALOG_SCHEMA;
    sk_tokens after = from(self, rest.next + 1);
    const char *replacement = NULL;
    if (sk_peek(after, "(") && sk_pg_catalog_has_function(name)) {
        replacement = sk_arena_format(self->arena, SK_CATALOG_SCHEMA ".%s", name);
    } else if (sk_peek(after, "(") && strcmp(name, "json_build_object") == 0) {
        replacement = "json_object";
    } else if (information ||
               ((qualified || !sk_peek(after, ".")) && sk_pg_catalog_has_table(schema, name))) {
        replacement = sk_arena_format(self->arena, "%s.%s", schema, text_of(self, rest.next));
    } else if (qualified) {
        replace(at->next, rest.next, ""); /* one of the engine's own functions or types */
        *at = rest;
        return true;
    } else {
        return false;
    }
    replace(at->next, after.next, replacement);
    *at = after;
    return true;
}

/* The engine's ~ must match the whole string, where PostgreSQL's may match any part. */
static bool replace_match(const translation *self, sk_tokens *at) {
    sk_tokens rest = *at;
    sk_tokens inside = rest;
    if (sk_accept(&rest, "operator") && sk_accept_group(&rest, &inside)) {
        replace(at->next, inside.next, "");
        sk_token *schema = inside.next;
        ACCEPT_SCHEMA(&inside, "pg_catalog");
        replace(schema, inside.next, "");
        inside.end->replacement = "";
    } else if (!sk_accept(&rest, "~")) {
        return false;
    }
    if (sk_peek(inside, "~") || sk_peek(inside, "! ~")) {
        if (sk_next_kind(&rest) == SK_TOKEN_STRING && !follows(self, at->next, "~")) {
            rest.next->replacement =
                sk_arena_format(self->arena, "('(?s).*(?:' || %s || ').*')", text_of(self, rest.next));
        }
    }
    *at = rest;
    return true;
}

static bool drop_collation(sk_tokens *at) {
    sk_token *first = at->next;
    if (!sk_accept(at, "collate pg_catalog . default") && !sk_accept(at, "collate \"c\"") &&
        !sk_accept(at, "collate pg_catalog . \"c\"") && !sk_accept(at, "collate \"default\"")) {
        return false;
    }
    replace(first, at->next, "");
    return true;
}

static bool is_name(const sk_token *token) {
    return token->kind == SK_TOKEN_WORD || token->kind == SK_TOKEN_QUOTED;
}

static bool replace_cast(sk_tokens *at) {
    static const char *const CASTS[][2] = {
        {"name", "::VARCHAR"}, {"\"char\"", "::VARCHAR"}, {"oid", "::pg_oid"}};
    sk_tokens rest = *at;
    if (!sk_accept(&rest, ": :")) {
        return false;
    }
    ACCEPT_SCHEMA(&rest, "pg_catalog");
    for (size_t i = 0; i < SK_COUNT(CASTS); i++) {
        if (sk_accept(&rest, CASTS[i][0])) {
            replace(at->next, rest.next, CASTS[i][1]);
            *at = rest;
            return true;
        }
    }
    return false;
}

/* In PostgreSQL, the alias of a function that returns one column names the column too. */
static void name_function_column(const translation *self, sk_tokens at) {
    sk_tokens arguments;
    if ((sk_accept(&at, "generate_series") || sk_accept(&at, "unnest")) && sk_accept_group(&at, &arguments)) {
        sk_accept(&at, "as");
        bool short_alias = sk_next_kind(&at) == SK_TOKEN_WORD && at.next->end - at.next->start == 1;
        sk_token *function = arguments.next - 2;
        function -= follows(self, function, ".") && function - self->all.next >= 2 ? 2 : 0;
        if (short_alias && follows(self, function, "from") && !sk_peek(from(self, at.next + 1), "(")) {
            const char *alias = text_of(self, at.next);
            at.next->replacement = sk_arena_format(self->arena, "%s(%s)", alias, alias);
        }
    }
}

/* The engine reads x = ANY (a.b) as a subquery, which an outer join's condition cannot hold. */
static bool replace_any(const translation *self, sk_tokens *at) {
    sk_tokens rest = *at;
    sk_tokens list;
    if (!sk_accept(&rest, "= any") || !sk_accept_group(&rest, &list) || list.end - list.next != 3 ||
        at->text[list.next[1].start] != '.' || at->next == self->all.next || !is_name(at->next - 1)) {
        return false;
    }
    replace(at->next, list.next, " IN ");
    list.end->replacement = " ";
    *at = rest;
    return true;
}

/* psql compares a list of roles with '{0}'. */
static bool replace_array_literal(sk_tokens *at) {
    if (!sk_accept(at, "= '{0}'")) {
        return false;
    }
    at->next[-1].replacement = "[0]";
    return true;
}

static bool names_catalog(const translation *self, sk_tokens at) {
    if (ACCEPT_SCHEMA(&at, "pg_catalog") || ACCEPT_SCHEMA(&at, "information_schema")) {
        return true;
    }
    const char *text = at.text + at.next->start;
    if (sk_peek(at, "to_regclass (") || sk_peek(at, "to_regtype (") || sk_peek(at, "format_type (") ||
        sk_peek(at, "current_schemas (") || sk_peek(at, ": : regclass") || sk_peek(at, ": : regtype")) {
        return true;
    }
    if (strncasecmp(text + (*text == '"'), "pg_", 3) != 0) {
        return false;
    }
    const char *name = name_at(self, at.next);
    return follows(self, at.next, "from") || follows(self, at.next, "join")
               ? sk_pg_catalog_has_table(SK_CATALOG_SCHEMA, name)
               : sk_peek(from(self, at.next + 1), "(") && sk_pg_catalog_has_function(name);
}

void sk_dialect_translate(sk_arena *arena, sk_tokens tokens, const sk_identity *identity) {
    translation self = {arena, tokens, identity};
    bool short_enough = tokens.end - tokens.next <= LONGEST_CATALOG_QUERY;
    bool catalog = false;
    bool public_used = false;
    for (sk_tokens at = tokens; !sk_at_end(&at); at.next++) {
        self.has_from |= sk_peek(at, "from");
        public_used |=
            (sk_peek(at, "public") || sk_peek(at, "\"public\"")) && !sk_peek(from(&self, at.next + 1), ".");
        catalog = catalog || (short_enough && names_catalog(&self, at));
    }
    for (sk_tokens at = tokens; !sk_at_end(&at);) {
        if (catalog) {
            name_function_column(&self, at);
        }
        if (replace_session_value(&self, &at, catalog || !self.has_from) ||
            replace_public(&self, &at, public_used) ||
            (catalog &&
             (replace_match(&self, &at) || drop_collation(&at) || replace_cast(&at) ||
              replace_any(&self, &at) || replace_array_literal(&at) || replace_catalog_name(&self, &at)))) {
            continue;
        }
        self.depth += (sk_peek(at, "(") || sk_peek(at, "[")) - (sk_peek(at, ")") || sk_peek(at, "]"));
        at.next++;
    }
}
