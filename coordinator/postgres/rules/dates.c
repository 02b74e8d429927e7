/* Dates, times and intervals. */
#include "coordinator/postgres/rules/rules.h"

#define EITHER SK_EITHER_DIALECT
#define MOMENT "timestamp|timestamptz"
#define OVERLAPS(end1, end2)                                                                                 \
    "least($1, " end1 ") = least($3, " end2 ") OR (least($1, " end1 ") < greatest($3, " end2                 \
    ") AND least($3, " end2 ") < greatest($1, " end1 "))"
/* The engine's time_bucket would count days by the calendar. */
#define BIN(type)                                                                                            \
    "CASE WHEN datepart('month', $1) <> 0 OR datepart('year', $1) <> 0 OR epoch_us($1) <= 0 "                \
    "THEN error('a stride must be positive, and cannot have months or years') "                              \
    "ELSE CAST($2 AS " type ") - to_microseconds(((epoch_us(CAST($2 AS " type                                \
    ")) - epoch_us(CAST($3 AS " type "))) % epoch_us($1) + epoch_us($1)) % epoch_us($1)) END"

static const sk_signature signatures[] = {
    {"+", "timestamp|timestamptz|time|interval untyped", "$1 + CAST($2 AS INTERVAL)"},
    {"-", "time time", "to_microseconds(epoch_us($1) - epoch_us($2))"},
    {"-", "date date", "CAST($1 - $2 AS INTEGER)"},
    {"+", "date integer", "$1 + CAST($2 AS INTEGER)"},
    {"+", "integer date", "CAST($1 AS INTEGER) + $2"},
    {"-", "date integer", "$1 - CAST($2 AS INTEGER)"},
    {"-", "timestamptz timestamptz|timestamp|date",
     "timezone('UTC', $1) - timezone('UTC', CAST($2 AS TIMESTAMPTZ))"},
    {"*", "interval number", "postgres_multiply_interval($1, CAST($2 AS DOUBLE), 1)"},
    {"*", "number interval", "postgres_multiply_interval($2, CAST($1 AS DOUBLE), 1)"},
    {"/", "interval number", "postgres_multiply_interval($1, 1, CAST($2 AS DOUBLE))"},
    {"date_trunc", "any date", "date_trunc($1, CAST($2 AS TIMESTAMPTZ))"},
    {"date_trunc", "any timestamptz|timestamp any",
     "timezone($3, CAST(date_trunc($1, timezone($3, CAST($2 AS TIMESTAMPTZ))) AS TIMESTAMP))", EITHER},
    {"date_bin", "interval timestamp timestamp|date", BIN("TIMESTAMP"), EITHER},
    {"date_bin", "interval timestamptz|timestamp|date timestamptz|timestamp|date", BIN("TIMESTAMPTZ"),
     EITHER},
    {"age", MOMENT "|date", "postgres_age(CAST(current_date AS TIMESTAMP), CAST($1 AS TIMESTAMP))"},
    {"age", MOMENT "|date " MOMENT "|date", "postgres_age(CAST($1 AS TIMESTAMP), CAST($2 AS TIMESTAMP))"},
    {"isfinite", "interval", "CASE WHEN $1 IS NOT NULL THEN true END", EITHER},
    {"justify_days", "interval", "postgres_justify($1, true, false)", EITHER},
    {"justify_hours", "interval", "postgres_justify($1, false, true)", EITHER},
    {"justify_interval", "interval", "postgres_justify($1, true, true)", EITHER},
    {"clock_timestamp statement_timestamp", "", "now()", EITHER},
    {"current_timestamp", "integer",
     "now() - to_microseconds(microsecond(now()) % CAST(10 ** (6 - least($1, 6)) AS INTEGER))", EITHER},
    {"localtimestamp", "integer",
     "CAST(now() - to_microseconds(microsecond(now()) % CAST(10 ** (6 - least($1, 6)) AS INTEGER)) AS "
     "TIMESTAMP)",
     EITHER},
    {"overlaps", MOMENT "|date|time " MOMENT "|date|time " MOMENT "|date|time " MOMENT "|date|time",
     OVERLAPS("$2", "$4"), EITHER},
    {"overlaps", "any interval any interval", OVERLAPS("$1 + $2", "$3 + $4"), EITHER},
    {"overlaps", "any any any interval", OVERLAPS("$2", "$3 + $4"), EITHER},
    {"overlaps", "any interval any any", OVERLAPS("$1 + $2", "$4"), EITHER},
    {0},
};

/* The engine's parts are whole numbers, and its epoch is a double. */
static const char *exact_part(const char *part, sk_category category) {
    if (sk_is_listed(part, "second seconds sec secs s"))
        return "CAST(date_part('microsecond', $2) AS DECIMAL(18,0)) * .000001";
    if (sk_is_listed(part, "millisecond milliseconds ms"))
        return "CAST(date_part('microsecond', $2) AS DECIMAL(18,0)) * .001";
    if (!sk_is_listed(part, "epoch") || category == SK_IS_DATE)
        return "CAST(date_part($1, $2) AS DECIMAL(20,0))";
    return category == SK_IS_INTERVAL ? "CAST(epoch($2) AS DECIMAL(26,6))"
                                      : "CAST(epoch_us($2) AS DECIMAL(20,0)) * .000001";
}

/* EXTRACT gives a numeric and date_part a double, so dividing either keeps the fraction. */
static bool rewrite_part(sk_rewriter *rewriter, sk_ast *call) {
    const char *part = sk_ast_string(sk_ast_child(call, 0));
    bool extract = sk_peek(sk_spelling_source(&rewriter->spelling, call), "extract");
    const char *value = part == NULL
                            ? "CASE WHEN lower($1) LIKE 'second%' THEN date_part('microsecond', $2) / 1e6 "
                              "WHEN lower($1) = 'epoch' THEN epoch($2) ELSE date_part($1, $2) END"
                            : exact_part(part, sk_category_of(rewriter, sk_ast_child(call, 1)));
    return sk_rewrite(rewriter, call, extract ? value : sk_sql(rewriter, "CAST(%s AS DOUBLE)", value),
                      sk_ast_children(rewriter, call));
}

/* PostgreSQL's centuries and millennia begin with their year 1. */
static bool rewrite_truncation(sk_rewriter *rewriter, sk_ast *call) {
    const char *part = sk_ast_string(sk_ast_child(call, 0));
    sk_category category = part != NULL && sk_is_listed(part, "century millennium")
                               ? sk_category_of(rewriter, sk_ast_child(call, 1))
                               : 0;
    return (category & (SK_IS_DATE | SK_IS_TIMESTAMP | SK_IS_TIMESTAMPTZ)) &&
           sk_rewrite(rewriter, call,
                      sk_sql(rewriter, "date_trunc($1, CAST($2 AS %s) - INTERVAL 1 YEAR) + INTERVAL 1 YEAR",
                             category == SK_IS_TIMESTAMP ? "TIMESTAMP" : "TIMESTAMPTZ"),
                      sk_ast_children(rewriter, call));
}

static bool rewrite_make_interval(sk_rewriter *rewriter, sk_ast *call) {
    static const char *const units[][2] = {{"years", "years"}, {"months", "months"}, {"weeks", "weeks"},
                                           {"days", "days"},   {"hours", "hours"},   {"mins", "minutes"},
                                           {"secs", "seconds"}};
    const char *sum = "to_days(0)";
    SK_AST_EACH(argument, call, "children") {
        size_t unit = sk_ast_get(argument, "alias") == NULL ? argument_index : 0;
        while (unit < SK_COUNT(units) && sk_ast_get(argument, "alias") != NULL &&
               !sk_ast_is(argument, "alias", units[unit][0]))
            unit++;
        if (unit >= SK_COUNT(units))
            return sk_refuse_node(rewriter, call, "42883",
                                  "make_interval takes years, months, weeks, days, hours, mins and secs");
        sum = sk_sql(rewriter, "%s + to_%s(CAST($%zu AS %s))", sum, units[unit][1], argument_index + 1,
                     unit + 1 == SK_COUNT(units) ? "DOUBLE" : "INTEGER");
    }
    return sk_rewrite(rewriter, call, sum, sk_ast_children(rewriter, call));
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *call) {
    if (!sk_is_plain_call(call))
        return false;
    if (sk_ast_calls(call, "make_interval"))
        return rewrite_make_interval(rewriter, call);
    if (!rewriter->postgres || sk_ast_count(call, "children") != 2)
        return false;
    return sk_ast_calls(call, "date_part")
               ? rewrite_part(rewriter, call)
               : sk_ast_calls(call, "date_trunc") && rewrite_truncation(rewriter, call);
}

const sk_dialect_rule sk_dates_dialect_rule = {rewrite, signatures};
