#include "worker/source/copy/fields.h"

#include "skein/lexer.h"

#include <ctype.h>
#include <string.h>

void sk_field_reader_open(sk_field_reader *reader, sk_copy_dialect dialect, const char *rows, uint64_t line) {
    *reader = (sk_field_reader){dialect, rows, line, .null_size = strlen(dialect.null)};
    reader->special[0] = reader->special['\n'] = reader->special['\r'] = true;
    reader->special[(uint8_t)dialect.delimiter] = true;
    reader->special[(uint8_t)(dialect.csv ? dialect.quote : '\\')] = true;
}

void sk_field_reader_close(sk_field_reader *reader) {
    sk_buffer_free(&reader->unescaped);
}

/* Passes over bytes that stand for themselves, and gathers their bits to show whether all are ASCII. */
static const char *skip_plain(const sk_field_reader *reader, const char *at, uint8_t *bits) {
    uint8_t seen = 0;
    while (!reader->special[(uint8_t)*at])
        seen |= (uint8_t)*at++;
    *bits |= seen;
    return at;
}

static int digit_value(char digit) {
    return isdigit((unsigned char)digit) ? digit - '0' : tolower((unsigned char)digit) - 'a' + 10;
}

/* Reads what follows a backslash. */
static const char *unescape(sk_field_reader *reader, const char *at) {
    static const char LETTERS[] = "btnvfr";
    const char *letter = strchr(LETTERS, *at);
    int value = 0;
    if (*at == '\0')
        return at;
    if (*at >= '0' && *at <= '7') {
        for (const char *end = at + 3; at < end && *at >= '0' && *at <= '7'; at++)
            value = value * 8 + digit_value(*at);
    } else if (*at == 'x' && isxdigit((unsigned char)at[1])) {
        for (const char *end = ++at + 2; at < end && isxdigit((unsigned char)*at); at++)
            value = value * 16 + digit_value(*at);
    } else {
        reader->line += *at == '\n';
        value = letter != NULL ? '\b' + (int)(letter - LETTERS) : *at;
        at++;
    }
    sk_buffer_add(&reader->unescaped, &(uint8_t){(uint8_t)value}, 1);
    return at;
}

/* Reads what follows an opening quote, with the closing one. NULL if there is none. */
static const char *unquote(sk_field_reader *reader, const char *at) {
    const char stops[] = {reader->dialect.quote, reader->dialect.escape, '\n', '\0'};
    for (;;) {
        size_t plain = strcspn(at, stops);
        sk_buffer_add(&reader->unescaped, at, plain);
        at += plain;
        if (*at == '\0')
            return NULL;
        if (*at == reader->dialect.escape &&
            (at[1] == reader->dialect.quote || at[1] == reader->dialect.escape))
            at++;
        else if (*at == reader->dialect.quote)
            return at + 1;
        reader->line += *at == '\n';
        sk_buffer_add(&reader->unescaped, at++, 1);
    }
}

static bool ends_field(const sk_field_reader *reader, char character) {
    return character == reader->dialect.delimiter || character == '\n' || character == '\r' ||
           character == '\0';
}

/* For a field with quotes or backslashes, the first of which is at `at`. */
static const char *read_escaped(sk_field_reader *reader, const char *at, sk_copy_field *field) {
    uint8_t ignored = 0;
    reader->unescaped.size = 0;
    sk_buffer_add(&reader->unescaped, field->data, field->size);
    while (!ends_field(reader, *at)) {
        const char *plain = reader->dialect.csv ? unquote(reader, at + 1) : unescape(reader, at + 1);
        if (plain == NULL)
            return NULL;
        at = skip_plain(reader, plain, &ignored);
        sk_buffer_add(&reader->unescaped, plain, (size_t)(at - plain));
    }
    field->data = sk_buffer_text(&reader->unescaped);
    field->size = reader->unescaped.size;
    field->quoted = reader->dialect.csv;
    return at;
}

const char *sk_read_field(sk_field_reader *reader, sk_copy_field *field) {
    const char *start = reader->next;
    uint8_t bits = 0;
    const char *end = skip_plain(reader, start, &bits);
    *field = (sk_copy_field){start, (size_t)(end - start)};
    bool escaped = !ends_field(reader, *end);
    if (escaped && (end = read_escaped(reader, end, field)) == NULL)
        return "unterminated CSV quoted field";
    field->null = !field->quoted && (size_t)(end - start) == reader->null_size &&
                  memcmp(start, reader->dialect.null, reader->null_size) == 0;
    if (*end == '\r' && *++end != '\n')
        return "a carriage return is neither escaped nor followed by a line feed";
    field->last = *end != reader->dialect.delimiter;
    reader->line += *end == '\n';
    reader->next = end + (*end != '\0');
    return (!escaped && bits < 0x80) || sk_is_utf8(field->data, field->size)
               ? NULL
               : "invalid byte sequence for encoding UTF8";
}
