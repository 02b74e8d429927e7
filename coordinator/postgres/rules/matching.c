/* LIKE, SIMILAR TO and regular expressions. */
#include "coordinator/postgres/rules/rules.h"

#include <string.h>

#define REGEX(pattern, flags) "postgres_regex(" pattern ", " flags ")"
#define MATCHES(flags) "regexp_matches($1, " REGEX("$2", flags) ")"
#define SIMILAR(escape) "regexp_matches($1, postgres_similar($2, " escape "))"
#define FROM_START(start) "postgres_substring($1, " start ")"
#define ALL_MATCHES(start, flags) "regexp_extract_all(" FROM_START(start) ", " REGEX("$2", flags) ")"

/* The engine's LIKE has no escape unless it is given one, and its ~ must match the whole string. */
static const sk_signature signatures[] = {
    {"~~", "any text", "like_escape($1, $2, '\\')"},
    {"!~~", "any text", "not_like_escape($1, $2, '\\')"},
    {"~~*", "any text", "ilike_escape($1, $2, '\\')"},
    {"!~~*", "any text", "not_ilike_escape($1, $2, '\\')"},
    {"pg_catalog.~ regexp_like", "any any", MATCHES("''"), SK_EITHER_DIALECT},
    {"pg_catalog.!~", "any any", "NOT " MATCHES("''"), SK_EITHER_DIALECT},
    {"~*", "any any", MATCHES("'i'"), SK_EITHER_DIALECT},
    {"!~*", "any any", "NOT " MATCHES("'i'"), SK_EITHER_DIALECT},
    {"regexp_like", "any any any", MATCHES("$3"), SK_EITHER_DIALECT},
    {"similar", "any any", SIMILAR("'\\'")},
    {"similar", "any any any", SIMILAR("$3")},
    {"not_similar", "any any", "NOT " SIMILAR("'\\'")},
    {"not_similar", "any any any", "NOT " SIMILAR("$3")},
    {"regexp_replace", "any any any", "regexp_replace($1, " REGEX("$2", "''") ", postgres_replacement($3))"},
    {"regexp_replace", "any any any text",
     "regexp_replace($1, " REGEX("$2", "$4") ", postgres_replacement($3), if(contains($4, 'g'), 'g', ''))"},
    {"regexp_replace", "any any any bigint",
     "left($1, $4 - 1) || regexp_replace(" FROM_START("$4") ", " REGEX("$2",
                                                                       "''") ", postgres_replacement($3))"},
    {"regexp_count", "any any", "CAST(len(" ALL_MATCHES("1", "''") ") AS INTEGER)", SK_EITHER_DIALECT},
    {"regexp_count", "any any bigint", "CAST(len(" ALL_MATCHES("$3", "''") ") AS INTEGER)",
     SK_EITHER_DIALECT},
    {"regexp_count", "any any bigint any", "CAST(len(" ALL_MATCHES("$3", "$4") ") AS INTEGER)",
     SK_EITHER_DIALECT},
    {"regexp_substr", "any any", ALL_MATCHES("1", "''") "[1]", SK_EITHER_DIALECT},
    {"regexp_substr", "any any bigint", ALL_MATCHES("$3", "''") "[1]", SK_EITHER_DIALECT},
    {"regexp_substr", "any any bigint bigint", ALL_MATCHES("$3", "''") "[$4]", SK_EITHER_DIALECT},
    {"regexp_substr", "any any bigint bigint any", ALL_MATCHES("$3", "$5") "[$4]", SK_EITHER_DIALECT},
    {"regexp_substr", "any any bigint bigint any integer",
     "regexp_extract_all(" FROM_START("$3") ", " REGEX("$2", "$5") ", $6)[$4]", SK_EITHER_DIALECT},
    {"regexp_split_to_array", "any any", "string_split_regex($1, " REGEX("$2", "''") ")"},
    {"regexp_split_to_array", "any any any", "string_split_regex($1, " REGEX("$2", "$3") ")"},
    {"regexp_split_to_table", "any any", "string_split_regex($1, " REGEX("$2", "''") ")", .set = ""},
    {"regexp_split_to_table", "any any any", "string_split_regex($1, " REGEX("$2", "$3") ")", .set = ""},
    {0},
};

static size_t count_groups(const char *pattern) {
    size_t groups = 0;
    for (const char *at = pattern; *at != '\0'; at++) {
        if (*at == '[') {
            at += 1 + (at[1] == '^');
            for (at += *at == ']'; *at != '\0' && *at != ']'; at++)
                at += at[0] == '\\' && at[1] != '\0';
            at -= *at == '\0';
        } else {
            groups += at[0] == '(' && at[1] != '?';
            at += at[0] == '\\' && at[1] != '\0';
        }
    }
    return groups;
}

static const char *constant_text(const sk_ast *node) {
    return sk_ast_is(node, "class", "CAST") ? constant_text(sk_ast_get(node, "child")) : sk_ast_string(node);
}

/* A list with a list for each match: of its groups, or of the whole match if the pattern has none. */
static sk_ast *all_groups(sk_rewriter *rewriter, sk_ast *call) {
    const char *pattern = constant_text(sk_ast_child(call, 1));
    if (pattern == NULL && !sk_is_untyped(sk_ast_child(call, 1)))
        sk_refuse_node(rewriter, call, SK_STATE_UNSUPPORTED, "this function needs a constant as its pattern");
    size_t groups = pattern != NULL ? count_groups(pattern) : 0;
    sk_buffer lists = {0};
    sk_buffer parts = {0};
    for (size_t i = 1; i <= SK_MAX(groups, 1); i++) {
        sk_buffer_format(&lists, "%sregexp_extract_all($1, " REGEX("$2", "$3") ", %zu)", i > 1 ? ", " : "",
                         SK_MIN(i, groups));
        sk_buffer_format(&parts, "%sskein_match[%zu]", i > 1 ? ", " : "", i);
    }
    const char *text =
        sk_sql(rewriter, "list_transform(list_zip(%s), lambda skein_match: [%s])",
               sk_buffer_finish(&lists, rewriter->arena), sk_buffer_finish(&parts, rewriter->arena));
    sk_ast *flags = sk_ast_child(call, 2) != NULL ? sk_ast_child(call, 2) : sk_string_constant(rewriter, "");
    return sk_template(rewriter, text, SK_ASTS(sk_ast_child(call, 0), sk_ast_child(call, 1), flags));
}

static bool rewrite_groups(sk_rewriter *rewriter, sk_ast *call) {
    size_t count = sk_ast_count(call, "children");
    if (count < 2 || count > 3 || !sk_is_plain_call(call))
        return false;
    if (sk_ast_calls(call, "regexp_match"))
        return sk_rewrite(rewriter, call, "$1[1]", SK_ASTS(all_groups(rewriter, call)));
    if (!rewriter->postgres)
        return false;
    if (sk_ast_calls(call, "regexp_matches")) {
        sk_ast *flags = count > 2 ? sk_ast_child(call, 2) : sk_string_constant(rewriter, "");
        return sk_rewrite_as_set(rewriter, call,
                                 sk_template(rewriter, "$1[1 : if(contains($2, 'g'), -1, 1)]",
                                             SK_ASTS(all_groups(rewriter, call), flags)),
                                 "");
    }
    if (!sk_ast_calls(call, "substring") ||
        !(sk_category_of(rewriter, sk_ast_child(call, 1)) & (SK_IS_TEXT | SK_IS_UNTYPED)) ||
        (sk_is_untyped(sk_ast_child(call, 1)) && sk_ast_string(sk_ast_child(call, 1)) == NULL))
        return false;
    if (count == 2)
        return sk_rewrite(rewriter, call, "$1[1][1]", SK_ASTS(all_groups(rewriter, call)));
    return sk_ast_string(sk_ast_child(call, 2)) != NULL &&
           sk_rewrite(
               rewriter, call,
               "regexp_extract_all($1, postgres_similar($2, $3), if(contains($2, $3 || '\"'), 1, 0))[1]",
               sk_ast_children(rewriter, call));
}

/* x LIKE ANY (a), which the spelling has made the operator ~~_any. NULLs count as they do in IN. */
static bool rewrite_quantified(sk_rewriter *rewriter, sk_ast *call) {
    const char *name = sk_ast_text(call, "function_name");
    const char *quantifier = strchr(name, '_');
    if (!sk_ast_flag(call, "is_operator") || quantifier == NULL || !sk_is_listed(quantifier, "_any _all"))
        return false;
    bool like = strstr(name, "~~") != NULL;
    bool all = strcmp(quantifier, "_all") == 0;
    const char *test =
        like ? sk_sql(rewriter, "%slike_escape(skein_pair[1], skein_pair[2], '\\')",
                      quantifier[-1] == '*' ? "i" : "")
             : sk_sql(rewriter, "regexp_matches(skein_pair[1], " REGEX("skein_pair[2]", "'%s'") ")",
                      quantifier[-1] == '*' ? "i" : "");
    sk_ast *patterns = sk_to_array(rewriter, sk_ast_child(call, 1), "VARCHAR[]");
    sk_ast *results = sk_template(rewriter,
                                  sk_sql(rewriter,
                                         "list_transform(list_zip(list_resize([$1], len($2), $1), $2), "
                                         "lambda skein_pair: coalesce(CAST(%s%s AS INTEGER) * 2, 1))",
                                         name[0] == '!' ? "NOT " : "", test),
                                  SK_ASTS(sk_ast_cast(rewriter, sk_ast_child(call, 0), "VARCHAR"), patterns));
    return sk_rewrite(rewriter, call,
                      sk_sql(rewriter,
                             "[false, NULL, true][1 + list_%s(if($2 IS NULL, [1], list_append($1, %d)))]",
                             all ? "min" : "max", all ? 2 : 0),
                      SK_ASTS(results, patterns));
}

/* The parser reads ~ as regexp_full_match. psql uses a bare ~ on the system tables, whatever the dialect. */
static bool rewrite_tilde(sk_rewriter *rewriter, const sk_ast *written, sk_ast *call) {
    sk_tokens source = sk_spelling_source(&rewriter->spelling, written);
    return (sk_peek(source, "~") || sk_peek(source, "!")) &&
           (rewriter->postgres || sk_reads_system_column(rewriter, call)) &&
           sk_rewrite(rewriter, call, MATCHES("''"), sk_ast_children(rewriter, call));
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *node) {
    if (sk_ast_calls(node, "regexp_full_match"))
        return rewrite_tilde(rewriter, node, node);
    if (sk_ast_is(node, "type", "OPERATOR_NOT") && sk_ast_calls(sk_ast_child(node, 0), "regexp_full_match"))
        return rewrite_tilde(rewriter, node, sk_ast_child(node, 0));
    if (sk_ast_calls(node, "~~ !~~ ~~* !~~*")) {
        const char *pattern = constant_text(sk_ast_child(node, 1));
        return pattern != NULL &&
               strchr(pattern, '\\') == NULL; /* as it is, the engine can make a prefix test of it */
    }
    return sk_ast_calls(node, "regexp_match regexp_matches substring") ? rewrite_groups(rewriter, node)
                                                                       : rewrite_quantified(rewriter, node);
}

const sk_dialect_rule sk_matching_dialect_rule = {rewrite, signatures};
