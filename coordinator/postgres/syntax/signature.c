#include "coordinator/postgres/syntax/signature.h"

#include "coordinator/postgres/syntax/conversion.h"
#include "coordinator/postgres/syntax/typing.h"

#include <string.h>

enum {
    ANYTHING = (SK_IS_OTHER << 1) - 1
};

typedef struct {
    const char *word;
    unsigned categories;
    const char *type; /* that an untyped constant is cast to; NULL to leave that to the engine */
    sk_ast *(*convert)(sk_rewriter *rewriter, sk_ast *value);
} argument_kind;

static sk_ast *to_path(sk_rewriter *rewriter, sk_ast *value) {
    return sk_to_array(rewriter, value, "VARCHAR[]");
}

static sk_ast *to_bigint(sk_rewriter *rewriter, sk_ast *value) {
    return sk_ast_cast(rewriter, value, "BIGINT");
}

/* A column of text that holds JSON is taken for JSON, since files seldom say which it is. */
static sk_ast *to_document(sk_rewriter *rewriter, sk_ast *value) {
    return sk_category_of(rewriter, value) == SK_IS_JSON ? value : sk_ast_cast(rewriter, value, "JSON");
}

static const argument_kind kinds[] = {
    {"any", ANYTHING},
    {"to_text", ANYTHING, NULL, sk_to_text},
    {"to_output", ANYTHING, NULL, sk_to_output},
    {"to_json", ANYTHING, NULL, sk_to_json},
    {"untyped", SK_IS_UNTYPED},
    {"text", SK_IS_TEXT},
    {"integer", SK_IS_INTEGER, "INTEGER"},
    {"bigint", SK_IS_INTEGER, NULL, to_bigint},
    {"numeric", SK_IS_NUMERIC, NULL, sk_to_exact},
    {"exact", SK_IS_EXACT, NULL, sk_to_exact},
    {"float", SK_IS_FLOAT, "DOUBLE"},
    {"number", SK_IS_NUMBER, "DOUBLE"},
    {"boolean", SK_IS_BOOLEAN, "BOOLEAN"},
    {"bytea", SK_IS_BYTEA, "BLOB"},
    {"date", SK_IS_DATE, "DATE"},
    {"time", SK_IS_TIME, "TIME"},
    {"timestamp", SK_IS_TIMESTAMP, "TIMESTAMP"},
    {"timestamptz", SK_IS_TIMESTAMPTZ, "TIMESTAMPTZ"},
    {"interval", SK_IS_INTERVAL, "INTERVAL"},
    {"json", SK_IS_JSON, "JSON"},
    {"jsonb", SK_IS_JSON, "JSON"}, /* in the duckdb dialect, only what the query spells as one */
    {"document", SK_IS_JSON | SK_IS_TEXT, NULL, to_document},
    {"array", SK_IS_ARRAY},
    {"path", SK_IS_ARRAY, NULL, to_path},
    {"row", SK_IS_ROW},
};

static const argument_kind *kind_named(const char *word) {
    size_t length = strcspn(word, " |.");
    const argument_kind *kind = kinds;
    while (kind < kinds + SK_COUNT(kinds) - 1 &&
           (strlen(kind->word) != length || strncmp(kind->word, word, length) != 0))
        kind++;
    return kind;
}

/* An operator's untyped operand is text, or else has the type of the other operand. */
static bool fits_untyped(sk_rewriter *rewriter, const char *word, unsigned categories, const sk_ast *call,
                         const sk_ast *argument) {
    sk_ast *other = sk_ast_child(call, argument == sk_ast_child(call, 0));
    if (!sk_ast_flag(call, "is_operator") || other == NULL || categories & (SK_IS_TEXT | SK_IS_UNTYPED) ||
        kind_named(word)->convert == to_path)
        return true;
    if (!rewriter->postgres && strncmp(word, "jsonb", strlen("jsonb")) == 0)
        return sk_is_jsonb(other);
    return (sk_category_of(rewriter, other) & categories) != 0;
}

static bool fits(sk_rewriter *rewriter, const char *word, const sk_ast *call, sk_ast *argument) {
    unsigned categories = kind_named(word)->categories;
    for (const char *at = word; *(at += strcspn(at, " |")) == '|';)
        categories |= kind_named(++at)->categories;
    if (categories == ANYTHING)
        return true;
    if (sk_is_untyped(argument))
        return fits_untyped(rewriter, word, categories, call, argument);
    if (!rewriter->postgres && strncmp(word, "jsonb", strlen("jsonb")) == 0)
        return sk_is_jsonb(argument);
    return categories != SK_IS_UNTYPED && (sk_category_of(rewriter, argument) & categories) != 0;
}

static bool is_variadic(const char *word) {
    return word[strcspn(word, " .")] == '.';
}

static const char *next_word(const char *word) {
    const char *end = word + strcspn(word, " ");
    return is_variadic(word) ? word : end + (*end == ' ');
}

static bool all_fit(sk_rewriter *rewriter, const char *words, const sk_ast *call) {
    const char *word = words;
    for (size_t i = 0; i < sk_ast_count(call, "children"); i++, word = next_word(word)) {
        if (*word == '\0' || sk_ast_get(sk_ast_child(call, i), "alias") != NULL)
            return false;
    }
    if (*word != '\0' && !is_variadic(word))
        return false;
    word = words;
    SK_AST_EACH(argument, call, "children") {
        if (!fits(rewriter, word, call, argument))
            return false;
        word = next_word(word);
    }
    return true;
}

/* An array literal takes the type of the array beside it, or is an array of what is beside it. */
static const char *array_type(sk_rewriter *rewriter, const sk_ast *call) {
    SK_AST_EACH(argument, call, "children")
    if (sk_category_of(rewriter, argument) == SK_IS_ARRAY)
        return sk_type_text_of(rewriter, argument);
    return "VARCHAR[]";
}

static sk_ast *convert(sk_rewriter *rewriter, const char *word, const sk_ast *call, sk_ast *argument) {
    const argument_kind *kind = kind_named(word);
    if (kind->convert != NULL)
        return kind->convert(rewriter, argument);
    if (kind->categories == SK_IS_ARRAY && sk_is_untyped(argument))
        return sk_to_array(rewriter, argument, array_type(rewriter, call));
    return kind->type != NULL && sk_is_untyped(argument) ? sk_ast_cast(rewriter, argument, kind->type)
                                                         : argument;
}

static sk_asts arguments_for(sk_rewriter *rewriter, const char *word, const sk_ast *call) {
    sk_asts arguments = {0};
    sk_asts rest = {0};
    SK_AST_EACH(argument, call, "children") {
        sk_asts *list = is_variadic(word) ? &rest : &arguments;
        SK_PUSH(rewriter->arena, *list, convert(rewriter, word, call, argument));
        word = next_word(word);
    }
    if (is_variadic(word))
        SK_PUSH(rewriter->arena, arguments, sk_comma_list(rewriter, rest));
    return arguments;
}

bool sk_is_plain_call(const sk_ast *call) {
    return sk_ast_get(call, "schema") == NULL || sk_ast_is(call, "schema", "main pg_catalog");
}

bool sk_rewrite_as_set(sk_rewriter *rewriter, sk_ast *call, sk_ast *list, const char *columns) {
    const char *name = sk_arena_text(rewriter->arena, sk_ast_text(call, "function_name"));
    sk_rewrite(rewriter, call, "unnest($1)", SK_ASTS(list));
    sk_ast_set_text(call, "set", columns);
    sk_ast_set_text(call, "label", name);
    return true;
}

bool sk_apply_signatures(sk_rewriter *rewriter, const sk_signature *signatures, sk_ast *call) {
    const char *name = sk_ast_text(call, "function_name");
    for (const sk_signature *each = signatures; each->names != NULL; each++) {
        if ((!rewriter->postgres && each->reach != SK_EITHER_DIALECT) || !sk_is_listed(name, each->names) ||
            !sk_is_plain_call(call) || !all_fit(rewriter, each->arguments, call))
            continue;
        sk_asts arguments = arguments_for(rewriter, each->arguments, call);
        return each->set == NULL
                   ? sk_rewrite(rewriter, call, each->template, arguments)
                   : sk_rewrite_as_set(rewriter, call, sk_template(rewriter, each->template, arguments),
                                       each->set);
    }
    return false;
}
