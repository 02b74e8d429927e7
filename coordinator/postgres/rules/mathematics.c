/* Mathematical functions and operators. */
#include "coordinator/postgres/rules/rules.h"

#define EITHER SK_EITHER_DIALECT
#define BUCKET(quotient)                                                                                     \
    "CAST(CASE WHEN $4 <= 0 OR $2 = $3 THEN error('width_bucket needs a positive count, and bounds that "    \
    "differ') "                                                                                              \
    "WHEN if($2 < $3, $1 < $2, $1 > $2) THEN 0 WHEN if($2 < $3, $1 >= $3, $1 <= $3) THEN $4 + 1 "            \
    "ELSE " quotient " + 1 END AS INTEGER)"

static const sk_signature signatures[] = {
    {"round", "float", "postgres_round($1)"},
    {"round", "integer", "CAST($1 AS DOUBLE)"},
    {"trunc", "integer", "CAST($1 AS DOUBLE)"},
    {"round", "integer integer", "round(CAST($1 AS DECIMAL(20,0)), CAST($2 AS INTEGER))"},
    {"sign", "float|integer", "CAST(sign($1) AS DOUBLE)"},
    {"sign", "numeric", "CAST(sign($1) AS DECIMAL(1,0))"},
    {"|/", "number", "sqrt($1)", EITHER},
    {"||/", "number", "cbrt($1)", EITHER},
    {"#", "integer integer", "xor($1, $2)"},
    {"factorial", "bigint", "factorial(CAST($1 AS INTEGER))"},
    {"scale", "exact", "CAST(length(split_part(postgres_numeric_text($1), '.', 2)) AS INTEGER)", EITHER},
    {"min_scale", "exact",
     "CAST(length(rtrim(split_part(postgres_numeric_text($1), '.', 2), '0')) AS INTEGER)", EITHER},
    {"trim_scale", "exact", "CAST($1 AS DECIMAL(38,18))", EITHER},
    {"width_bucket", "exact exact exact integer", BUCKET("postgres_div(($1 - $2) * $4, $3 - $2)"), EITHER},
    {"width_bucket", "number number number integer",
     BUCKET("floor($4 * (CAST($1 AS DOUBLE) - $2) / ($3 - $2))"), EITHER},
    {"width_bucket", "any array",
     "CASE WHEN $1 IS NOT NULL THEN CAST(len(list_filter($2, lambda skein_bound: skein_bound <= $1)) AS "
     "INTEGER) END",
     EITHER},
    /* Rounded, so that they are exact at 30, 45, 60 and 90 degrees as PostgreSQL's are. */
    {"sind", "number", "round(sin(radians($1)), 15)", EITHER},
    {"cosd", "number", "round(cos(radians($1)), 15)", EITHER},
    {"tand", "number", "round(sin(radians($1)), 15) / round(cos(radians($1)), 15)", EITHER},
    {"cotd", "number", "round(cos(radians($1)), 15) / round(sin(radians($1)), 15)", EITHER},
    {"asind", "number", "round(degrees(asin($1)), 13)", EITHER},
    {"acosd", "number", "round(degrees(acos($1)), 13)", EITHER},
    {"atand", "number", "round(degrees(atan($1)), 13)", EITHER},
    {"atan2d", "number number", "round(degrees(atan2($1, $2)), 13)", EITHER},
    {0},
};

const sk_dialect_rule sk_mathematics_dialect_rule = {.signatures = signatures};
