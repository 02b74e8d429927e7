#include "coordinator/statement/copy_input.h"

#include "coordinator/postgres/decode.h"
#include "coordinator/postgres/parameters.h"
#include "coordinator/session/message.h"

#include <inttypes.h>
#include <string.h>

#define STATE_BAD_COPY "22P04"

enum {
    LONGEST_ROW = 64 << 20
};

static const char BINARY_SIGNATURE[] = "PGCOPY\n\377\r\n";
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static bool fail_at(const sk_copy_input *input, uint64_t lines, const char *sqlstate, const char *problem,
                    sk_error *error) {
    return sk_fail(error, sqlstate, "COPY %s, line %" PRIu64 ": %s", input->options.table,
                   input->line + lines + 1, problem);
}

/* Follows a line's quotes, to learn whether its end is inside some. */
static bool ends_quoted(const sk_copy_input *input, const char *at, const char *end) {
    char quote = input->options.quote;
    char escape = input->options.escape;
    bool quoted = input->quoted;
    if (escape == quote) {
        for (; (at = memchr(at, quote, (size_t)(end - at))) != NULL; at++)
            quoted = !quoted;
        return quoted;
    }
    for (; at < end; at++) {
        if (quoted && *at == escape && (at[1] == quote || at[1] == escape))
            at++;
        else if (*at == quote)
            quoted = !quoted;
    }
    return quoted;
}

static bool ends_escaped(const char *start, const char *end) {
    const char *at = end;
    while (at > start && at[-1] == '\\')
        at--;
    return (end - at) % 2 == 1;
}

static bool is_end_marker(const char *row, size_t size) {
    return size <= 4 && (strncmp(row, "\\.\n", size) == 0 || strncmp(row, "\\.\r\n", size) == 0);
}

/* The row ends at `scanned`. */
static void take_row(sk_copy_input *input) {
    input->ended = is_end_marker(input->text.data + input->whole, input->scanned - input->whole);
    if (input->ended) {
        input->text.size = input->scanned = input->whole;
        return;
    }
    input->whole = input->scanned;
    input->whole_lines = input->lines;
    input->rows++;
    if (!input->begun && input->options.header)
        sk_copy_input_drain(input);
    input->begun = true;
}

static void skip_byte_order_mark(sk_copy_input *input) {
    size_t size = strlen(BYTE_ORDER_MARK);
    if (!input->begun && input->scanned == 0 && input->text.size >= size &&
        memcmp(input->text.data, BYTE_ORDER_MARK, size) == 0)
        memmove(input->text.data, input->text.data + size, input->text.size -= size);
}

static bool find_rows(sk_copy_input *input, sk_error *error) {
    skip_byte_order_mark(input);
    while (input->scanned < input->text.size) {
        const char *start = input->text.data + input->scanned;
        const char *end = memchr(start, '\n', input->text.size - input->scanned);
        if (end == NULL)
            break;
        if (memchr(start, '\0', (size_t)(end - start)) != NULL) {
            fail_at(input, input->lines, "22021", "the data holds a zero byte", error);
            return sk_hint(error, "COPY reads UTF-8. If the file is UTF-16, convert it first.");
        }
        input->quoted = input->options.csv ? ends_quoted(input, start, end) : ends_escaped(start, end);
        input->scanned = (size_t)(end + 1 - input->text.data);
        input->lines++;
        if (!input->quoted)
            take_row(input);
    }
    return true;
}

/* ---- The binary format ---- */

static void add_escaped(sk_buffer *text, sk_buffer *value) {
    const char *at = sk_buffer_text(value);
    for (const char *end = at + value->size; at < end; at++) {
        size_t plain = strcspn(at, "\\\t\n\r");
        sk_buffer_add(text, at, plain);
        at += plain;
        if (at < end)
            sk_buffer_format(text, "\\%03o", *at);
    }
}

static bool decode_element(uint32_t type, sk_reader *in, sk_buffer *out, sk_error *error) {
    int64_t size = sk_read_integer(in, 4);
    if (size < 0) {
        sk_buffer_add_text(out, "NULL");
        return true;
    }
    sk_buffer element = {0};
    bool ok = sk_decode_binary(type, sk_read_bytes(in, (size_t)size), &element, error);
    sk_buffer_add_text(out, "\"");
    for (size_t i = 0; i < element.size; i++) {
        sk_buffer_add(out, "\\", element.data[i] == '"' || element.data[i] == '\\');
        sk_buffer_add(out, &element.data[i], 1);
    }
    sk_buffer_add_text(out, "\"");
    sk_buffer_free(&element);
    return ok;
}

/* A list of lists is text to clients, so an array has at most one dimension. */
static bool decode_array(sk_bytes value, sk_buffer *out, sk_error *error) {
    sk_reader in = {value.data, value.size};
    int64_t dimensions = sk_read_integer(&in, 4);
    sk_read_integer(&in, 4); /* whether it has NULLs */
    uint32_t type = (uint32_t)sk_read_integer(&in, 4);
    int64_t count = dimensions == 1 ? sk_read_integer(&in, 8) >> 32 : 0; /* before the lower bound */
    bool ok = true;
    sk_buffer_add_text(out, "{");
    for (int64_t i = 0; ok && i < count && !in.broken; i++) {
        sk_buffer_add(out, ",", i > 0);
        ok = decode_element(type, &in, out, error);
    }
    sk_buffer_add_text(out, "}");
    return ok && !in.broken && in.left == 0;
}

static bool decode_field(const sk_copy_input *input, size_t column, sk_bytes value, sk_buffer *out,
                         sk_error *error) {
    return sk_numbers_contain(input->options.arrays, (uint32_t)column)
               ? decode_array(value, out, error)
               : sk_decode_binary(input->options.fields.items[column].type_oid, value, out, error);
}

/* Whether the data holds a whole row, or the trailer. */
static bool has_binary_row(sk_reader data) {
    for (int64_t fields = sk_read_integer(&data, 2); fields > 0 && !data.broken; fields--) {
        int64_t size = sk_read_integer(&data, 4);
        sk_read_bytes(&data, size > 0 ? (size_t)size : 0);
    }
    return !data.broken;
}

static bool convert_row(sk_copy_input *input, sk_reader *data, sk_buffer *value, sk_error *error) {
    sk_fields fields = input->options.fields;
    int64_t count = sk_read_integer(data, 2);
    input->ended = count == -1;
    if (input->ended)
        return true;
    if (count != (int64_t)fields.count)
        return fail_at(input, input->lines, STATE_BAD_COPY, "the row has the wrong number of fields", error);
    SK_EACH (field, fields) {
        int64_t size = sk_read_integer(data, 4);
        value->size = 0;
        if (size < 0)
            sk_buffer_add_text(&input->text, "\\N");
        else if (decode_field(input, (size_t)(field - fields.items), sk_read_bytes(data, (size_t)size), value,
                              error))
            add_escaped(&input->text, value);
        else
            return sk_fail(error, "22P03",
                           "COPY %s, line %" PRIu64 ", column %s: incorrect binary data format",
                           input->options.table, input->line + input->lines + 1, field->name);
        sk_buffer_add_text(&input->text, field == &fields.items[fields.count - 1] ? "\n" : "\t");
    }
    input->whole = input->scanned = input->text.size;
    input->whole_lines = ++input->lines;
    input->rows++;
    return true;
}

static bool read_binary_header(sk_copy_input *input, sk_reader *data, sk_error *error) {
    sk_reader header = *data;
    sk_bytes signature = sk_read_bytes(&header, sizeof BINARY_SIGNATURE);
    int64_t flags = sk_read_integer(&header, 4);
    if (!header.broken && (memcmp(signature.data, BINARY_SIGNATURE, signature.size) != 0 || flags >> 16 != 0))
        return sk_fail(error, STATE_BAD_COPY, "COPY file signature not recognized");
    sk_read_bytes(&header, (uint32_t)sk_read_integer(&header, 4));
    input->begun = !header.broken;
    *data = input->begun ? header : *data;
    return true;
}

static bool convert_rows(sk_copy_input *input, sk_error *error) {
    sk_reader data = {(const uint8_t *)sk_buffer_text(&input->binary), input->binary.size};
    sk_buffer value = {0};
    bool ok = input->begun || read_binary_header(input, &data, error);
    while (ok && input->begun && !input->ended && has_binary_row(data))
        ok = convert_row(input, &data, &value, error);
    sk_buffer_free(&value);
    if (data.left < input->binary.size)
        memmove(input->binary.data, data.next, input->binary.size = data.left);
    return ok && (!input->ended || data.left == 0 ||
                  sk_fail(error, STATE_BAD_COPY, "received copy data after EOF marker"));
}

/* ---- Both ---- */

bool sk_copy_input_add(sk_copy_input *input, sk_bytes data, sk_error *error) {
    bool binary = input->options.binary;
    if (data.size == 0 || (input->ended && !binary))
        return true;
    sk_buffer_add(binary ? &input->binary : &input->text, data.data, data.size);
    /* A long row would otherwise be searched again for each of its pieces. */
    bool ok = binary ? convert_rows(input, error)
                     : memchr(data.data, '\n', data.size) == NULL || find_rows(input, error);
    if (!ok || input->binary.size + input->text.size - input->whole <= LONGEST_ROW)
        return ok;
    fail_at(input, input->whole_lines, SK_STATE_LIMIT, "a row can be at most 64 MB long", error);
    return sk_hint(error, "Look there for a quote that is not closed.");
}

bool sk_copy_input_finish(sk_copy_input *input, sk_error *error) {
    if (input->options.binary)
        return (input->begun && input->binary.size == 0) ||
               fail_at(input, input->lines, STATE_BAD_COPY, "unexpected end of the data", error);
    bool unended = input->text.size > input->whole;
    return (!unended || sk_copy_input_add(input, (sk_bytes){(const uint8_t *)"\n", 1}, error)) &&
           (input->text.size == input->whole ||
            fail_at(input, input->whole_lines, STATE_BAD_COPY,
                    input->options.csv ? "unterminated CSV quoted field" : "the data ends with a backslash",
                    error));
}

sk_copy_rows sk_copy_input_rows(const sk_copy_input *input) {
    return (sk_copy_rows){{(const uint8_t *)input->text.data, input->whole}, input->line + 1, input->rows};
}

void sk_copy_input_drain(sk_copy_input *input) {
    memmove(input->text.data, input->text.data + input->whole, input->text.size -= input->whole);
    input->scanned -= input->whole;
    input->line += input->whole_lines;
    input->lines -= input->whole_lines;
    input->whole = input->whole_lines = input->rows = 0;
}

void sk_copy_input_free(sk_copy_input *input) {
    sk_buffer_free(&input->text);
    sk_buffer_free(&input->binary);
}
