#include "worker/source/text/records.h"

#include <string.h>

enum {
    RECORD_LIMIT = 64 << 20,
    END_OF_FILE_MARK = 0x1a, /* which old Windows programs append */
};

static const char too_long[] = "is longer than 64 MB, perhaps because a quote is never closed";

static void keep(sk_records *records, int character) {
    sk_buffer *text = &records->text;
    if (text->size + 1 >= text->capacity) {
        if (text->size > RECORD_LIMIT && character) {
            records->fault = too_long;
            return;
        }
        sk_buffer_reserve(text, 256);
    }
    text->data[text->size++] = (char)character;
}

static void keep_content(sk_records *records, int character) {
    if (character)
        keep(records, character);
    else
        records->fault = "holds a zero byte";
}

static bool ends_field(const sk_records *records, int character) {
    return character == records->dialect.delimiter || character == '\n' || character == '\r' ||
           character == EOF;
}

/* After the opening quote. Returns the character that follows the closing one and any spaces. */
static int read_quoted(sk_records *records) {
    int character;
    for (;;) {
        character = getc_unlocked(records->input);
        if (character == '"') {
            character = getc_unlocked(records->input);
            if (character != '"')
                break;
        }
        if (character == EOF) {
            records->fault = "has a quote that is never closed";
            return EOF;
        }
        records->lines += character == '\n';
        records->multiline |= character == '\n' || character == '\r';
        keep_content(records, character);
    }
    for (; character == ' ' && !ends_field(records, character); character = getc_unlocked(records->input))
        records->irregular = true;
    if (!ends_field(records, character))
        records->fault = "has text after a closing quote (a quote inside a quoted field is written twice)";
    return character;
}

/* Returns the character that ends the field. */
static int read_field(sk_records *records) {
    size_t start = records->text.size;
    int character = getc_unlocked(records->input);
    if (character == ' ' && records->dialect.spaced && records->width > 0) {
        records->irregular = true;
        character = getc_unlocked(records->input);
    }
    for (; character == ' ' && !ends_field(records, character); character = getc_unlocked(records->input))
        keep(records, character);
    if (character == '"' && records->dialect.quoted) {
        records->irregular |= records->text.size > start;
        records->text.size = start;
        character = read_quoted(records);
    }
    for (; !ends_field(records, character); character = getc_unlocked(records->input)) {
        records->irregular |= character == '"';
        keep_content(records, character);
    }
    keep(records, '\0');
    records->width++;
    const char *content = records->text.data + start;
    while (*content == ' ' || *content == '\t' || *content == END_OF_FILE_MARK)
        content++;
    if (*content) {
        records->filled++;
        records->used = records->width;
    }
    if (records->dialect.null && strcmp(content, records->dialect.null) == 0) {
        records->irregular = true;
        records->text.size = start;
        keep(records, '\0');
    }
    return character;
}

static void end_line(sk_records *records, int character) {
    records->lines++;
    records->has_lf |= character == '\n';
    if (character == '\r') {
        character = getc_unlocked(records->input);
        records->has_crlf |= character == '\n';
        if (character != '\n') {
            records->irregular = true;
            ungetc(character, records->input);
        }
    }
    records->irregular |= records->has_lf && records->has_crlf;
}

bool sk_records_next(sk_records *records) {
    while (ungetc(getc_unlocked(records->input), records->input) != EOF) {
        records->text.size = records->width = records->filled = records->used = 0;
        records->fault = NULL;
        records->line = records->lines + 1;
        int character;
        do
            character = read_field(records);
        while (character == records->dialect.delimiter && records->text.size <= RECORD_LIMIT);
        if (character == records->dialect.delimiter)
            records->fault = too_long;
        end_line(records, character);
        if (records->filled || records->fault)
            return true;
        records->irregular = true;
    }
    return false;
}

const char *sk_next_field(const char *field) {
    return field + strlen(field) + 1;
}
