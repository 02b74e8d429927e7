/* Strings and bytea. */
#include "coordinator/postgres/rules/rules.h"

#define EITHER SK_EITHER_DIALECT

static const sk_signature signatures[] = {
    {"||", "bytea bytea", "$1 || $2"},
    {"||", "to_text to_text", "$1 || $2"},
    {"concat", "to_output...", "concat($1)"},
    {"concat_ws", "any to_output...", "concat_ws($1, $2)"},
    {"format", "any to_output...", "postgres_format($1, CAST([$2] AS VARCHAR[]))"},
    {"substring substr", "text bigint", "postgres_substring($1, $2)"},
    {"substring substr", "text bigint bigint", "postgres_substring($1, $2, $3)"},
    {"substring substr", "bytea bigint", "$1[greatest($2, 1):]"},
    {"substring substr", "bytea bigint bigint", "$1[greatest($2, 1) : greatest($2 + $3 - 1, 0)]"},
    {"overlay", "text text bigint",
     "postgres_substring($1, 1, $3 - 1) || $2 || postgres_substring($1, $3 + length($2))", EITHER},
    {"overlay", "text text bigint bigint",
     "postgres_substring($1, 1, $3 - 1) || $2 || postgres_substring($1, $3 + $4)", EITHER},
    {"initcap", "text", "postgres_initcap(upper($1), lower($1))", EITHER},
    {"btrim", "text", "trim($1, ' ')", EITHER},
    {"btrim", "text text", "trim($1, $2)", EITHER},
    {"trim", "text", "trim($1, ' ')"},
    {"ltrim", "text", "ltrim($1, ' ')"},
    {"rtrim", "text", "rtrim($1, ' ')"},
    {"lpad", "text integer", "lpad($1, CAST($2 AS INTEGER), ' ')", EITHER},
    {"rpad", "text integer", "rpad($1, CAST($2 AS INTEGER), ' ')", EITHER},
    {"lpad", "text integer text",
     "if($3 = '', left($1, greatest($2, 0)), lpad($1, CAST($2 AS INTEGER), $3))"},
    {"rpad", "text integer text",
     "if($3 = '', left($1, greatest($2, 0)), rpad($1, CAST($2 AS INTEGER), $3))"},
    {"split_part", "text text integer",
     "CASE WHEN $3 = 0 THEN error('field position must not be zero') WHEN $2 = '' THEN if(abs($3) = 1, $1, "
     "'') ELSE split_part($1, $2, $3) END"},
    {"length char_length character_length", "text", "CAST(length($1) AS INTEGER)"},
    {"length", "bytea", "CAST(octet_length($1) AS INTEGER)"},
    {"octet_length", "text", "CAST(strlen($1) AS INTEGER)"},
    {"bit_length", "bytea", "CAST(8 * octet_length($1) AS INTEGER)"},
    {"strpos position", "text text", "CAST(strpos($1, $2) AS INTEGER)"},
    {"to_hex", "integer", "lower(if($1 < 0 AND typeof($1) = 'INTEGER', right(to_hex($1), 8), to_hex($1)))"},
    {"quote_ident", "text", "postgres_quote_ident($1)", EITHER},
    {"quote_literal", "to_text", "postgres_quote_literal($1)", EITHER},
    {"quote_nullable", "to_text", "coalesce(postgres_quote_literal($1), 'NULL')", EITHER},
    {"normalize", "text", "nfc_normalize($1)", EITHER},
    {"sha256", "bytea", "unhex(sha256($1))"},
    {"convert_to", "text text",
     "if(upper(replace($2, '-', '')) = 'UTF8', encode($1), error('the only encoding is UTF8'))", EITHER},
    {"convert_from", "bytea text",
     "if(upper(replace($2, '-', '')) = 'UTF8', decode($1), error('the only encoding is UTF8'))", EITHER},
    {"encode", "bytea text",
     "CASE lower($2) WHEN 'hex' THEN lower(hex($1)) WHEN 'base64' THEN regexp_replace(to_base64($1), "
     "'(.{76})', '\\1' || chr(10), 'g') ELSE error('encode takes hex or base64') END",
     EITHER},
    {"decode", "text text",
     "CASE lower($2) WHEN 'hex' THEN unhex($1) WHEN 'base64' THEN from_base64(replace($1, chr(10), '')) ELSE "
     "error('decode takes hex or base64') END"},
    {"get_byte", "bytea bigint", "CAST('0x' || hex($1[$2 + 1 : $2 + 1]) AS INTEGER)", EITHER},
    {0},
};

/* With constants that are in range, the engine's own substring gives the same, and the planner knows more
 * about it. */
static bool keeps_meaning(sk_rewriter *rewriter, sk_ast *call) {
    int64_t start;
    int64_t length = 0;
    return sk_ast_calls(call, "substring substr") && sk_ast_get(call, "schema") == NULL &&
           sk_ast_integer(sk_ast_child(call, 1), &start) && start > 0 &&
           (sk_ast_child(call, 2) == NULL || sk_ast_integer(sk_ast_child(call, 2), &length)) && length >= 0 &&
           rewriter->postgres && sk_category_of(rewriter, sk_ast_child(call, 0)) == SK_IS_TEXT;
}

const sk_dialect_rule sk_strings_dialect_rule = {keeps_meaning, signatures};
