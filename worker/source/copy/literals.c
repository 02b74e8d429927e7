#include "worker/source/copy/literals.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *at;
    const char *end;
} span;

static bool is_list(const sk_type *type) {
    return type->kind == SK_KIND_LIST || type->kind == SK_KIND_ARRAY;
}

static bool is_before_christ(const sk_type *type, const char *text, size_t size) {
    return size > 3 && memcmp(text + size - 3, " BC", 3) == 0 &&
           (type->kind == SK_KIND_DATE ||
            (type->kind >= SK_KIND_TIMESTAMP_S && type->kind <= SK_KIND_TIMESTAMP_TZ));
}

bool sk_literal_needs_respelling(const sk_type *type, const char *text, size_t size) {
    return type->kind == SK_KIND_BLOB || type->kind == SK_KIND_INTERVAL || is_list(type) ||
           is_before_christ(type, text, size);
}

static bool accept(span *text, char wanted) {
    bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

static void skip_spaces(span *text) {
    while (text->at < text->end && isspace((unsigned char)*text->at))
        text->at++;
}

static bool respell_hexadecimal(span text, sk_buffer *out) {
    for (; text.at < text.end; text.at += 2) {
        if (text.end - text.at < 2 || !isxdigit((unsigned char)text.at[0]) ||
            !isxdigit((unsigned char)text.at[1]))
            return false;
        sk_buffer_add(out, (char[]){'\\', 'x', text.at[0], text.at[1]}, 4);
    }
    return true;
}

/* Either \x and hexadecimal digits, or bytes with \\ and \ooo among them. */
static bool respell_bytes(span text, sk_buffer *out) {
    if (text.end - text.at >= 2 && memcmp(text.at, "\\x", 2) == 0)
        return respell_hexadecimal((span){text.at + 2, text.end}, out);
    while (text.at < text.end) {
        unsigned byte = (uint8_t)*text.at++;
        if (byte == '\\' && !accept(&text, '\\')) {
            byte = 0;
            for (int i = 0; i < 3; i++, text.at++) {
                if (text.at == text.end || *text.at < '0' || *text.at > (i == 0 ? '3' : '7'))
                    return false;
                byte = byte * 8 + (unsigned)(*text.at - '0');
            }
        }
        sk_buffer_format(out, "\\x%02X", byte);
    }
    return true;
}

/* Reads an array's element without its quotes and backslashes. `literal` says that it had some. */
static bool read_element(span *text, sk_buffer *element, bool *literal) {
    bool quoted = *literal = accept(text, '"');
    size_t kept = 0;
    while (text->at < text->end && (quoted ? *text->at != '"' : strchr(",{}\"", *text->at) == NULL)) {
        bool escaped = accept(text, '\\');
        if (text->at == text->end)
            return false;
        *literal |= escaped;
        sk_buffer_add(element, text->at, 1);
        if (quoted || escaped || !isspace((unsigned char)*text->at))
            kept = element->size;
        text->at++;
    }
    element->size = kept;
    return quoted ? accept(text, '"') : kept > 0;
}

static void add_quoted(sk_buffer *out, const sk_buffer *text) {
    sk_buffer_add_text(out, "'");
    for (size_t i = 0; i < text->size; i++) {
        sk_buffer_add(out, "\\", text->data[i] == '\'' || text->data[i] == '\\');
        sk_buffer_add(out, &text->data[i], 1);
    }
    sk_buffer_add_text(out, "'");
}

static bool respell_element(const sk_type *type, span *text, sk_buffer *out) {
    sk_buffer element = {0};
    sk_buffer respelled = {0};
    bool literal;
    bool valid = read_element(text, &element, &literal);
    if (!literal && strcasecmp(sk_buffer_text(&element), "null") == 0) {
        sk_buffer_add_text(out, "NULL");
    } else {
        valid = valid && sk_literal_respell(type, sk_buffer_text(&element), element.size, &respelled);
        add_quoted(out, &respelled);
    }
    sk_buffer_free(&element);
    sk_buffer_free(&respelled);
    return valid;
}

/* Reads what follows an opening brace. The depth is bounded by the type's. */
static bool respell_array(const sk_type *type, span *text, sk_buffer *out) {
    const sk_type *element = type->children.items[0].type;
    sk_buffer_add_text(out, "[");
    skip_spaces(text);
    for (bool more = text->at == text->end || *text->at != '}'; more;) {
        skip_spaces(text);
        if (!(is_list(element) && accept(text, '{') ? respell_array(element, text, out)
                                                    : respell_element(element, text, out)))
            return false;
        skip_spaces(text);
        more = accept(text, ',');
        sk_buffer_add(out, ",", more);
    }
    sk_buffer_add_text(out, "]");
    return accept(text, '}');
}

bool sk_literal_respell(const sk_type *type, const char *text, size_t size, sk_buffer *respelled) {
    span rest = {text, text + size};
    if (type->kind == SK_KIND_BLOB)
        return respell_bytes(rest, respelled);
    if (is_list(type) && accept(&rest, '{'))
        return respell_array(type, &rest, respelled) && rest.at == rest.end;
    if (is_before_christ(type, text, size)) {
        const char *space = memchr(text, ' ', size);
        sk_buffer_format(respelled, "%.*s (BC)%.*s", (int)(space - text), text, (int)(rest.end - 3 - space),
                         space);
        return true;
    }
    /* PostgreSQL puts a plus sign before the part of an interval that follows a negative one. */
    for (; rest.at < rest.end; rest.at++)
        sk_buffer_add(respelled, rest.at, type->kind != SK_KIND_INTERVAL || *rest.at != '+');
    return true;
}
