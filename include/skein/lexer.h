/* Just enough of SQL's lexical rules to split statements, recognise commands and replace single tokens. */
#ifndef SKEIN_LEXER_H
#define SKEIN_LEXER_H

#include "skein/buffer.h"
#include "skein/error.h"

enum {
    SK_LONGEST_STATEMENT = 1 << 20,
    SK_LONGEST_QUERY = 8 << 20, /* that Skein makes of a statement, with casts and schemas added */
};

/* Fails if a statement of this many bytes would be too long. */
bool sk_check_statement_size(size_t size, sk_error *error) SK_CHECKED;

typedef enum {
    SK_TOKEN_END,
    SK_TOKEN_WORD,
    SK_TOKEN_QUOTED, /* "name" */
    SK_TOKEN_STRING,
    SK_TOKEN_NUMBER,
    SK_TOKEN_PARAMETER,
    SK_TOKEN_SYMBOL,   /* any other single character */
    SK_TOKEN_UNCLOSED, /* a quote or a comment that runs to the end of the text */
} sk_token_kind;

typedef struct {
    sk_token_kind kind;
    uint32_t start;
    uint32_t end;
    const char *replacement; /* if not NULL, what sk_render writes instead */
} sk_token;

/* The first token at or after an offset of a C string. */
sk_token sk_token_after(const char *text, uint32_t offset);
/* Finds the next statement that is not empty, without its semicolon, at or after `*end`. */
bool sk_next_statement(const char *text, uint32_t *start, uint32_t *end);

/* A run of tokens, which parsers consume from the front. Copy it to look ahead. */
typedef struct {
    const char *text;
    sk_token *next;
    sk_token *end; /* always points at a token, which is not part of the run */
} sk_tokens;

sk_tokens sk_tokenize(sk_arena *arena, const char *text);

static inline bool sk_at_end(const sk_tokens *tokens) {
    return tokens->next == tokens->end;
}

static inline sk_token_kind sk_next_kind(const sk_tokens *tokens) {
    return sk_at_end(tokens) ? SK_TOKEN_END : tokens->next->kind;
}

/* A phrase is lower-case words and symbols with a space between each two, such as "set time zone". */
bool sk_peek(sk_tokens tokens, const char *phrase);
bool sk_accept(sk_tokens *tokens, const char *phrase);
bool sk_expect(sk_tokens *tokens, const char *phrase, sk_error *error) SK_CHECKED;
bool sk_expect_end(const sk_tokens *tokens, sk_error *error) SK_CHECKED;
/* Consumes a parenthesis, if one is next, up to its partner, and gives what is between them. */
bool sk_accept_group(sk_tokens *tokens, sk_tokens *inside);
/* Consumes a word, a quoted name, a string or a number and returns its value; else NULL. Words keep their
 * case. */
char *sk_accept_value(sk_arena *arena, sk_tokens *tokens);
/* The same for a word or a quoted name only. With `fold`, a word is put in lower case. */
char *sk_accept_name(sk_arena *arena, sk_tokens *tokens, bool fold);
/* Fails with a syntax error at the next token. */
bool sk_fail_syntax(const sk_tokens *tokens, sk_error *error);

/* The text of a run with its replacements made, or NULL if that is longer than `limit`. */
char *sk_render(sk_arena *arena, sk_tokens tokens, size_t limit);
/* Turns a 1-based byte position in that rendering into one in the original text. */
uint32_t sk_original_position(sk_tokens tokens, uint32_t position);

uint32_t sk_count_characters(const char *text, size_t size);
bool sk_is_utf8(const char *text, size_t size);
/* The length of as much of a C string as fits in `limit` bytes without cutting a character in two. */
size_t sk_utf8_prefix(const char *text, size_t limit);
/* A copy of that much, with ? for each byte that is not UTF-8. */
char *sk_utf8_copy(sk_arena *arena, const char *text, size_t limit);

#endif
