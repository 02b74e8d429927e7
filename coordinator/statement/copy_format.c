#include "coordinator/statement/copy_format.h"

#include <event2/buffer.h>
#include <string.h>
#include <strings.h>

static bool parse_character(sk_arena *arena, sk_tokens *tokens, char *character, sk_error *error) {
    sk_accept(tokens, "as");
    const char *value = sk_accept_value(arena, tokens);
    if (value == NULL || strlen(value) != 1 || strchr("\r\n", value[0]) != NULL) {
        return sk_fail(error, SK_STATE_BAD_VALUE,
                       "a COPY delimiter, quote or escape must be one ASCII character, and not a line end");
    }
    *character = value[0];
    return true;
}

static bool parse_format(sk_arena *arena, sk_tokens *tokens, sk_copy_options *options, sk_error *error) {
    const char *format = sk_accept_value(arena, tokens);
    if (format == NULL) {
        return sk_fail_syntax(tokens, error);
    }
    options->csv = strcasecmp(format, "csv") == 0;
    options->binary = strcasecmp(format, "binary") == 0;
    return options->csv || options->binary || strcasecmp(format, "text") == 0 ||
           sk_fail(error, SK_STATE_UNSUPPORTED, "COPY writes the formats csv, text and binary, not %s",
                   format);
}

static bool parse_switch(sk_tokens *tokens) {
    static const char *const WORDS[] = {"false", "true", "off", "on", "0", "1", "'false'", "'true'"};
    for (size_t i = 0; i < SK_COUNT(WORDS); i++) {
        if (sk_accept(tokens, WORDS[i])) {
            return i % 2;
        }
    }
    return true;
}

static bool parse_names(sk_arena *arena, sk_tokens *tokens, sk_texts *names, sk_error *error) {
    bool enclosed = sk_accept(tokens, "(");
    do {
        const char *name = sk_accept_name(arena, tokens, false);
        if (name == NULL) {
            return sk_fail_syntax(tokens, error);
        }
        SK_PUSH(arena, *names, name);
    } while (sk_accept(tokens, ","));
    return !enclosed || sk_expect(tokens, ")", error);
}

static bool parse_option(sk_arena *arena, sk_tokens *tokens, sk_copy_options *options, sk_error *error) {
    if (sk_accept(tokens, "format") || sk_peek(*tokens, "csv") || sk_peek(*tokens, "binary")) {
        return parse_format(arena, tokens, options, error);
    }
    char *character = sk_accept(tokens, "delimiter") ? &options->delimiter
                      : sk_accept(tokens, "quote")   ? &options->quote
                      : sk_accept(tokens, "escape")  ? &options->escape
                                                     : NULL;
    if (character != NULL) {
        return parse_character(arena, tokens, character, error);
    }
    if (sk_accept(tokens, "null as") || sk_accept(tokens, "null")) {
        options->null = sk_accept_value(arena, tokens);
        return options->null != NULL || sk_fail_syntax(tokens, error);
    }
    if (sk_accept(tokens, "force_null") || sk_accept(tokens, "force null")) {
        return parse_names(arena, tokens, &options->force_null, error);
    }
    if (sk_accept(tokens, "force_not_null") || sk_accept(tokens, "force not null")) {
        return parse_names(arena, tokens, &options->force_not_null, error);
    }
    if (sk_accept(tokens, "header")) {
        options->header = parse_switch(tokens);
    } else if (sk_accept(tokens, "freeze")) {
        parse_switch(tokens);
    } else if (sk_accept(tokens, "force_quote *") || sk_accept(tokens, "force quote *")) {
        options->force_quote = true;
    } else if (!sk_accept(tokens, "encoding 'utf8'") && !sk_accept(tokens, "encoding 'utf-8'")) {
        sk_fail_syntax(tokens, error);
        return sk_hint(error, "COPY takes FORMAT, HEADER, DELIMITER, NULL, QUOTE, ESCAPE, FORCE_QUOTE *, "
                              "FORCE_NULL and FORCE_NOT_NULL.");
    }
    return true;
}

bool sk_copy_parse(sk_arena *arena, sk_tokens tokens, sk_copy_options *options, sk_error *error) {
    *options = (sk_copy_options){.quote = '"'};
    sk_accept(&tokens, "with");
    sk_tokens list = tokens;
    if (sk_accept_group(&tokens, &list) && !sk_expect_end(&tokens, error)) {
        return false;
    }
    for (; !sk_at_end(&list); sk_accept(&list, ",")) {
        if (!parse_option(arena, &list, options, error)) {
            return false;
        }
    }
    if (options->binary && (options->delimiter != '\0' || options->null != NULL || options->header)) {
        return sk_fail(error, SK_STATE_SYNTAX, "a binary COPY takes no DELIMITER, NULL or HEADER");
    }
    options->delimiter = options->delimiter != '\0' ? options->delimiter : options->csv ? ',' : '\t';
    options->escape = options->escape != '\0' ? options->escape : options->quote;
    options->null = options->null != NULL ? options->null : options->csv ? "" : "\\N";
    bool ambiguous = options->csv
                         ? options->delimiter == options->quote
                         : strchr("\\.abcdefghijklmnopqrstuvwxyz0123456789", options->delimiter) != NULL;
    if (ambiguous || strchr(options->null, options->delimiter) != NULL) {
        return sk_fail(error, SK_STATE_BAD_VALUE, "with these options, the COPY delimiter cannot be \"%c\"",
                       options->delimiter);
    }
    return true;
}

static bool equals(sk_bytes value, const char *text) {
    return value.size == strlen(text) && memcmp(value.data, text, value.size) == 0;
}

static void add_csv(sk_buffer *out, const sk_copy_options *options, sk_bytes value, bool quoted) {
    const char *text = (const char *)value.data;
    /* Unquoted, a backslash and a dot would end the data for whoever loads it. */
    quoted |= equals(value, options->null) || equals(value, "\\.");
    for (size_t i = 0; i < value.size && !quoted; i++) {
        quoted =
            text[i] == options->delimiter || text[i] == options->quote || text[i] == '\n' || text[i] == '\r';
    }
    if (!quoted) {
        sk_buffer_add(out, text, value.size);
        return;
    }
    char *end = sk_buffer_reserve(out, 2 * value.size + 2);
    *end++ = options->quote;
    for (size_t i = 0; i < value.size; i++) {
        if (text[i] == options->quote || text[i] == options->escape) {
            *end++ = options->escape;
        }
        *end++ = text[i];
    }
    *end++ = options->quote;
    out->size = (size_t)(end - out->data);
}

static void add_text(sk_buffer *out, const sk_copy_options *options, sk_bytes value) {
    char *end = sk_buffer_reserve(out, 2 * value.size);
    for (size_t i = 0; i < value.size; i++) {
        char c = (char)value.data[i];
        bool control = c >= '\b' && c <= '\r';
        if (control || c == '\\' || c == options->delimiter) {
            *end++ = '\\';
        }
        *end++ = control ? "btnvfr"[c - '\b'] : c;
    }
    out->size = (size_t)(end - out->data);
}

static void add_line(sk_buffer *out, const sk_copy_options *options, sk_reader row, bool force_quote) {
    size_t start = out->size;
    sk_wire_add(out, (uint64_t)'d' << 32, 5);
    size_t count = sk_read_count(&row);
    for (size_t i = 0; i < count; i++) {
        sk_buffer_add(out, &options->delimiter, i > 0);
        int64_t size = sk_read_integer(&row, 4);
        if (size < 0) {
            sk_buffer_add_text(out, options->null);
        } else if (options->csv) {
            add_csv(out, options, sk_read_bytes(&row, (size_t)size), force_quote);
        } else {
            add_text(out, options, sk_read_bytes(&row, (size_t)size));
        }
    }
    sk_buffer_add(out, "\n", 1);
    sk_wire_store(out->data + start + 1, out->size - start - 1, 4);
}

/* Drivers expect the header in the first row's message, where PostgreSQL puts it. */
static void add_binary(sk_buffer *out, const void *bytes, size_t size, bool first) {
    static const char HEADER[19] = "PGCOPY\n\377\r\n"; /* then no flags, and no extension */
    size_t header = first ? sizeof HEADER : 0;
    sk_wire_add(out, (uint64_t)'d' << 32 | (4 + header + size), 5);
    sk_buffer_add(out, HEADER, header);
    sk_buffer_add(out, bytes, size);
}

void sk_copy_row(sk_buffer *out, const sk_copy_options *options, sk_reader row, bool first) {
    if (options->binary) {
        add_binary(out, row.next, row.left, first);
    } else {
        add_line(out, options, row, options->force_quote);
    }
}

void sk_copy_end(struct evbuffer *out, const sk_copy_options *options, bool empty) {
    if (options->binary) {
        sk_buffer trailer = {0};
        add_binary(&trailer, "\377\377", 2, empty);
        evbuffer_add(out, trailer.data, trailer.size);
        sk_buffer_free(&trailer);
    }
    sk_send_empty(out, 'c');
}

void sk_copy_begin(struct evbuffer *out, const sk_copy_options *options, sk_fields fields) {
    sk_buffer body = {0};
    sk_buffer names = {0};
    sk_wire_add(&body, options->binary, 1);
    sk_wire_add(&body, fields.count, 2);
    sk_wire_add(&names, fields.count, 2);
    SK_EACH (field, fields) {
        sk_wire_add(&body, options->binary, 2);
        sk_wire_add(&names, strlen(field->name), 4);
        sk_buffer_add_text(&names, field->name);
    }
    sk_send(out, 'H', &body);
    if (options->header) {
        add_line(&body, options, (sk_reader){(const uint8_t *)names.data, names.size}, false);
        evbuffer_add(out, body.data, body.size);
    }
    sk_buffer_free(&body);
    sk_buffer_free(&names);
}
