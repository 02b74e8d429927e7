/* to_char, to_date, to_timestamp and to_number. */
#include "coordinator/postgres/rules/rules.h"

#include "skein/functions.h"

#include <string.h>

#define EITHER SK_EITHER_DIALECT
#define LOCAL_TIME "CAST(CAST($1 AS TIMESTAMPTZ) AS TIMESTAMP)"

static const sk_signature signatures[] = {
    {"to_char", "timestamp any", "postgres_format_timestamp(CAST($1 AS TIMESTAMP), $2)", EITHER},
    {"to_char", "timestamptz|date any",
     "postgres_format_timestamp(" LOCAL_TIME ", $2, date_part('timezone', CAST($1 AS TIMESTAMPTZ)))", EITHER},
    {"to_char", "interval any", "postgres_format_interval($1, $2)", EITHER},
    {"to_char", "time any", "postgres_format_interval(to_microseconds(epoch_us($1)), $2)", EITHER},
    {"to_char", "exact any", "postgres_format_number(postgres_numeric_text($1), $2)", EITHER},
    {"to_char", "float any", "postgres_format_number(CAST($1 AS DOUBLE), $2)", EITHER},
    {"to_date", "any any", "CAST(postgres_parse_timestamp($1, $2) AS DATE)", EITHER},
    {"to_timestamp", "any any",
     "coalesce(timezone('UTC', postgres_parse_utc($1, $2)), CAST(postgres_parse_timestamp($1, $2) AS "
     "TIMESTAMPTZ))",
     EITHER},
    {"to_number", "any any", "CAST(postgres_parse_number($1, $2) AS " SK_NUMERIC_SQL ")", EITHER},
    {0},
};

/* A constant pattern shows how many decimals to_number can give, and whether to_timestamp can meet a zone. */
static bool rewrite(sk_rewriter *rewriter, sk_ast *call) {
    const char *pattern = sk_ast_count(call, "children") == 2 && sk_is_plain_call(call)
                              ? sk_ast_string(sk_ast_child(call, 1))
                              : NULL;
    if (pattern == NULL)
        return false;
    if (sk_ast_calls(call, "to_timestamp") && strcasestr(pattern, "tz") == NULL)
        return sk_rewrite(rewriter, call, "CAST(postgres_parse_timestamp($1, $2) AS TIMESTAMPTZ)",
                          sk_ast_children(rewriter, call));
    if (!sk_ast_calls(call, "to_number"))
        return false;
    int scale = 0;
    for (const char *at = pattern + strcspn(pattern, ".DdVv"); *at != '\0'; at++)
        scale += *at == '9' || *at == '0';
    return sk_rewrite(rewriter, call,
                      sk_sql(rewriter, "CAST(postgres_parse_number($1, $2) AS DECIMAL(38,%d))",
                             SK_MIN(scale, SK_NUMERIC_SCALE)),
                      sk_ast_children(rewriter, call));
}

const sk_dialect_rule sk_formatting_dialect_rule = {rewrite, signatures};
