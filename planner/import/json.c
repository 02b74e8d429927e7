#include "planner/import/json.h"

#include <stdlib.h>
#include <string.h>

static const char *skip_string(const char *cursor, const char *end) {
    for (cursor++; cursor < end && *cursor != '"'; cursor++)
        cursor += *cursor == '\\' && cursor + 1 < end;
    return cursor < end ? cursor + 1 : end;
}

static bool is_punctuation(char character) {
    return character == ',' || character == ':' || character == '"' || character == '{' || character == '}' ||
           character == '[' || character == ']';
}

static bool needs_quotes(const char *token, size_t length) {
    static const char largest[] = "9223372036854775807";
    if (token[0] == 'N' || token[0] == 'I' || (length > 1 && token[1] == 'I'))
        return true;
    if (length < sizeof largest - 1)
        return false;
    for (size_t i = 0; i < length; i++)
        if (token[i] < '0' || token[i] > '9')
            return false;
    return length > sizeof largest - 1 || memcmp(token, largest, length) > 0;
}

json_t *sk_import_parse(const char *text, size_t size) {
    sk_buffer strict = {0};
    const char *end = text + size;
    const char *copied = text;
    for (const char *cursor = text; cursor < end;) {
        if (is_punctuation(*cursor)) {
            cursor = *cursor == '"' ? skip_string(cursor, end) : cursor + 1;
            continue;
        }
        const char *token = cursor;
        while (cursor < end && !is_punctuation(*cursor))
            cursor++;
        if (needs_quotes(token, cursor - token)) {
            sk_buffer_add(&strict, copied, token - copied);
            sk_buffer_format(&strict, "\"%.*s\"", (int)(cursor - token), token);
            copied = cursor;
        }
    }
    sk_buffer_add(&strict, copied, end - copied);
    json_t *json = json_loadb(sk_buffer_text(&strict), strict.size, JSON_ALLOW_NUL, NULL);
    sk_buffer_free(&strict);
    return json;
}

const char *sk_json_text(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text != NULL ? text : "";
}

bool sk_json_is(const json_t *object, const char *field, const char *text) {
    return strcmp(sk_json_text(object, field), text) == 0;
}

bool sk_json_flag(const json_t *object, const char *field) {
    return json_is_true(json_object_get(object, field));
}

uint64_t sk_json_unsigned(const json_t *value) {
    if (json_is_string(value))
        return strtoull(json_string_value(value), NULL, 10);
    return (uint64_t)json_integer_value(value);
}

uint64_t sk_json_number(const json_t *object, const char *field) {
    return sk_json_unsigned(json_object_get(object, field));
}

size_t sk_json_count(const json_t *object, const char *field) {
    return json_array_size(json_object_get(object, field));
}

const json_t *sk_json_item(const json_t *object, const char *field, size_t index) {
    return json_array_get(json_object_get(object, field), index);
}
