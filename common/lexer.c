#include "skein/lexer.h"

#include "skein/duckdb.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool sk_check_statement_size(size_t size, sk_error *error) {
    return size <= SK_LONGEST_STATEMENT ||
           sk_fail(error, SK_STATE_LIMIT, "a statement, with its parameters, can be at most %d MB long",
                   SK_LONGEST_STATEMENT >> 20);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool starts_word(char c) {
    return isalpha((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

/* Each skip_ function returns what follows the thing, or NULL if it is never closed. */
static const char *skip_comment(const char *at) {
    size_t depth = 0;
    do {
        if (*at == '\0') {
            return NULL;
        }
        int change = at[0] == '/' && at[1] == '*' ? 1 : at[0] == '*' && at[1] == '/' ? -1 : 0;
        depth += (size_t)change;
        at += change == 0 ? 1 : 2;
    } while (depth > 0);
    return at;
}

static const char *skip_quoted(const char *at, bool escapes) {
    char quote = *at++;
    for (; *at != '\0'; at++) {
        if ((escapes && at[0] == '\\' && at[1] != '\0') || (at[0] == quote && at[1] == quote)) {
            at++;
        } else if (*at == quote) {
            return at + 1;
        }
    }
    return NULL;
}

/* The length of the $tag$ that starts here, or 0. */
static size_t dollar_tag(const char *at) {
    size_t length = 1;
    while (starts_word(at[length]) || (length > 1 && is_digit(at[length]))) {
        length++;
    }
    return at[0] == '$' && at[length] == '$' ? length + 1 : 0;
}

static const char *skip_dollar_quoted(const char *at, size_t tag) {
    const char *close = strchr(at + tag, '$');
    while (close != NULL && strncmp(close, at, tag) != 0) {
        close = strchr(close + 1, '$');
    }
    return close == NULL ? NULL : close + tag;
}

static const char *skip_digits(const char *at) {
    while (is_digit(*at)) {
        at++;
    }
    return at;
}

static const char *skip_token(const char *at, sk_token_kind *kind) {
    *kind = SK_TOKEN_STRING;
    if (*at == '\'' || ((*at == 'e' || *at == 'E') && at[1] == '\'')) {
        return skip_quoted(at + (*at != '\''), *at != '\'');
    }
    if (*at == '$' && dollar_tag(at) > 0) {
        return skip_dollar_quoted(at, dollar_tag(at));
    }
    if (*at == '"') {
        *kind = SK_TOKEN_QUOTED;
        return skip_quoted(at, false);
    }
    if (*at == '$' && is_digit(at[1])) {
        *kind = SK_TOKEN_PARAMETER;
        return skip_digits(at + 1);
    }
    if (is_digit(*at)) {
        *kind = SK_TOKEN_NUMBER;
        at = skip_digits(at);
        return *at == '.' ? skip_digits(at + 1) : at;
    }
    *kind = starts_word(*at) ? SK_TOKEN_WORD : SK_TOKEN_SYMBOL;
    do {
        at++;
    } while (*kind == SK_TOKEN_WORD && (starts_word(*at) || is_digit(*at) || *at == '$'));
    return at;
}

sk_token sk_token_after(const char *text, uint32_t offset) {
    const char *start = text + offset;
    const char *end = start;
    sk_token_kind kind = SK_TOKEN_END;
    while (end != NULL && kind == SK_TOKEN_END) {
        start = end + strspn(end, " \t\r\n\f");
        if (start[0] == '\0') {
            end = start;
            break;
        }
        if (start[0] == '-' && start[1] == '-') {
            end = start + strcspn(start, "\r\n");
        } else {
            end = start[0] == '/' && start[1] == '*' ? skip_comment(start) : skip_token(start, &kind);
        }
    }
    if (end == NULL) {
        kind = SK_TOKEN_UNCLOSED;
        end = start + strlen(start);
    }
    return (sk_token){kind, (uint32_t)(start - text), (uint32_t)(end - text), NULL};
}

bool sk_next_statement(const char *text, uint32_t *start, uint32_t *end) {
    bool found = false;
    for (sk_token token = sk_token_after(text, *end); token.kind != SK_TOKEN_END;
         token = sk_token_after(text, token.end)) {
        if (text[token.start] != ';') {
            *start = found ? *start : token.start;
            *end = token.end;
            found = true;
        } else if (found) {
            break;
        }
    }
    return found;
}

sk_tokens sk_tokenize(sk_arena *arena, const char *text) {
    size_t count = 0;
    for (sk_token token = sk_token_after(text, 0); token.kind != SK_TOKEN_END; count++) {
        token = sk_token_after(text, token.end);
    }
    sk_token *tokens = SK_NEW_ARRAY(arena, sk_token, count + 1);
    for (size_t i = 0; i <= count; i++) {
        tokens[i] = sk_token_after(text, i == 0 ? 0 : tokens[i - 1].end);
    }
    return (sk_tokens){text, tokens, tokens + count};
}

bool sk_accept(sk_tokens *tokens, const char *phrase) {
    sk_token *token = tokens->next;
    for (; *phrase != '\0'; token++) {
        size_t length = strcspn(phrase, " ");
        if (token == tokens->end || token->end - token->start != length ||
            strncasecmp(tokens->text + token->start, phrase, length) != 0) {
            return false;
        }
        phrase += length + (phrase[length] == ' ');
    }
    tokens->next = token;
    return true;
}

bool sk_peek(sk_tokens tokens, const char *phrase) {
    return sk_accept(&tokens, phrase);
}

bool sk_fail_syntax(const sk_tokens *tokens, sk_error *error) {
    const sk_token *token = tokens->next;
    if (token->kind == SK_TOKEN_END) {
        sk_fail(error, SK_STATE_SYNTAX, "syntax error at end of input");
    } else {
        sk_fail(error, SK_STATE_SYNTAX, "syntax error at or near \"%.*s\"", (int)(token->end - token->start),
                tokens->text + token->start);
    }
    error->position = token->start + 1;
    return false;
}

bool sk_expect(sk_tokens *tokens, const char *phrase, sk_error *error) {
    return sk_accept(tokens, phrase) || sk_fail_syntax(tokens, error);
}

bool sk_expect_end(const sk_tokens *tokens, sk_error *error) {
    return sk_at_end(tokens) || sk_fail_syntax(tokens, error);
}

bool sk_accept_group(sk_tokens *tokens, sk_tokens *inside) {
    if (!sk_peek(*tokens, "(")) {
        return false;
    }
    size_t depth = 0;
    for (sk_token *token = tokens->next; token != tokens->end; token++) {
        depth += tokens->text[token->start] == '(';
        depth -= tokens->text[token->start] == ')';
        if (depth == 0) {
            *inside = (sk_tokens){tokens->text, tokens->next + 1, token};
            tokens->next = token + 1;
            return true;
        }
    }
    return false;
}

static char escaped(char c) {
    static const char LETTERS[] = "bfnrt";
    const char *letter = strchr(LETTERS, c);
    return letter == NULL ? c : "\b\f\n\r\t"[letter - LETTERS];
}

static char *unquote(sk_arena *arena, const char *at, const char *end) {
    size_t tag = dollar_tag(at);
    if (tag > 0) {
        return sk_arena_text_n(arena, at + tag, (size_t)(end - at) - 2 * tag);
    }
    char *value = sk_arena_allocate(arena, (size_t)(end - at));
    char *out = value;
    bool escapes = *at != end[-1];
    for (at += 1 + escapes; at < end - 1; at++) {
        if (escapes && *at == '\\') {
            *out++ = escaped(*++at);
        } else {
            *out++ = *at;
            at += *at == end[-1];
        }
    }
    return value;
}

char *sk_accept_value(sk_arena *arena, sk_tokens *tokens) {
    sk_token_kind kind = sk_next_kind(tokens);
    const char *start = tokens->text + tokens->next->start;
    if (kind == SK_TOKEN_WORD || kind == SK_TOKEN_NUMBER) {
        return sk_arena_text_n(arena, start, (size_t)(tokens->text + tokens->next++->end - start));
    }
    if (kind == SK_TOKEN_QUOTED || kind == SK_TOKEN_STRING) {
        return unquote(arena, start, tokens->text + tokens->next++->end);
    }
    return NULL;
}

char *sk_accept_name(sk_arena *arena, sk_tokens *tokens, bool fold) {
    sk_token_kind kind = sk_next_kind(tokens);
    char *name = kind == SK_TOKEN_WORD || kind == SK_TOKEN_QUOTED ? sk_accept_value(arena, tokens) : NULL;
    for (char *c = name; fold && kind == SK_TOKEN_WORD && *c != '\0'; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    return name;
}

static size_t rendered_length(const sk_token *token) {
    return token->replacement != NULL ? strlen(token->replacement) : token->end - token->start;
}

/* The space and comments after a token. */
static size_t gap_length(const sk_tokens *tokens, const sk_token *token) {
    return token + 1 == tokens->end ? 0 : token[1].start - token->end;
}

char *sk_render(sk_arena *arena, sk_tokens tokens, size_t limit) {
    sk_buffer text = {0};
    for (const sk_token *token = tokens.next; token != tokens.end; token++) {
        const char *source = token->replacement != NULL ? token->replacement : tokens.text + token->start;
        sk_buffer_add(&text, source, rendered_length(token));
        sk_buffer_add(&text, tokens.text + token->end, gap_length(&tokens, token));
        if (text.size > limit) {
            sk_buffer_free(&text);
            return NULL;
        }
    }
    return sk_buffer_finish(&text, arena);
}

uint32_t sk_original_position(sk_tokens tokens, uint32_t position) {
    size_t left = position - 1;
    for (const sk_token *token = tokens.next; token != tokens.end; token++) {
        size_t length = rendered_length(token) + gap_length(&tokens, token);
        if (left < length) {
            return token->start + 1 + (token->replacement == NULL ? (uint32_t)left : 0);
        }
        left -= length;
    }
    return tokens.end->start + 1;
}

uint32_t sk_count_characters(const char *text, size_t size) {
    uint32_t count = 0;
    for (size_t i = 0; i < size && text[i] != '\0'; i++) {
        count += (text[i] & 0xC0) != 0x80;
    }
    return count;
}

bool sk_is_utf8(const char *text, size_t size) {
    duckdb_error_data fault = duckdb_valid_utf8_check(text, size);
    bool valid = fault == NULL;
    duckdb_destroy_error_data(&fault);
    return valid;
}

size_t sk_utf8_prefix(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    while (length > 0 && ((uint8_t)text[length] & 0xC0) == 0x80) {
        length--;
    }
    return length;
}

char *sk_utf8_copy(sk_arena *arena, const char *text, size_t limit) {
    size_t size = sk_utf8_prefix(text, limit);
    char *copy = sk_arena_text_n(arena, text, size);
    for (size_t at = 0, width; at < size; at += width) {
        uint8_t lead = (uint8_t)copy[at];
        width = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 1;
        if (lead >= 0x80 && !sk_is_utf8(copy + at, SK_MIN(width, size - at))) {
            copy[at] = '?';
            width = 1;
        }
    }
    return copy;
}
