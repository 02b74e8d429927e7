#include "coordinator/postgres/parameters.h"

#include "coordinator/postgres/decode.h"
#include "coordinator/postgres/input/input.h"
#include "coordinator/session/message.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_PARAMETERS = UINT16_MAX,
    MOST_DIMENSIONS = 6,
    MOST_DECIMAL_DIGITS = 38
};

size_t sk_parameter_index(const char *text, const sk_token *token) {
    return strtoul(text + token->start + 1, NULL, 10) - 1;
}

static size_t number_of(const sk_tokens *tokens) {
    return sk_parameter_index(tokens->text, tokens->next) + 1;
}

static bool fail_missing(const sk_tokens *tokens, sk_error *error) {
    sk_fail(error, "42P02", "there is no parameter $%zu", number_of(tokens));
    error->position = tokens->next->start + 1;
    return false;
}

bool sk_parameters_count(sk_tokens tokens, size_t *count, sk_error *error) {
    for (*count = 0; !sk_at_end(&tokens); tokens.next++) {
        if (tokens.next->kind == SK_TOKEN_PARAMETER) {
            if (number_of(&tokens) == 0 || number_of(&tokens) > MOST_PARAMETERS) {
                return fail_missing(&tokens, error);
            }
            *count = SK_MAX(*count, number_of(&tokens));
        }
    }
    return true;
}

static bool fail_text(const char *type, sk_error *error) {
    return sk_fail(error, "22P02", "invalid input syntax for type %s", type);
}

/* A numeric has no precision of its own, so the value's digits choose it, as they would for a literal. */
static const char *numeric_type(sk_arena *arena, const char *text) {
    static const char DIGITS[] = "0123456789";
    text += strspn(text, " +-0");
    long whole = (long)strspn(text, DIGITS);
    text += whole;
    long scale = *text == '.' ? (long)strspn(++text, DIGITS) : 0;
    text += scale;
    if (*text == 'e' || *text == 'E') {
        long exponent = strtol(text + 1, NULL, 10);
        exponent = SK_MAX(SK_MIN(exponent, INT16_MAX), INT16_MIN);
        whole = SK_MAX(whole + exponent, 0);
        scale = SK_MAX(scale - exponent, 0);
    } else if (*text != '\0' && *text != ' ') {
        return "DOUBLE"; /* NaN and the infinities */
    }
    if (whole + scale > MOST_DECIMAL_DIGITS) {
        return scale == 0 && *text == '\0' ? "BIGNUM" : "DOUBLE";
    }
    return sk_arena_format(arena, "DECIMAL(%ld,%ld)", SK_MAX(whole + scale, 1), scale);
}

/* The engine's spelling of a value; NULL if the engine would accept what PostgreSQL refuses, as 1.5 for an
 * integer. */
static const char *respell(sk_arena *arena, const sk_wire_type *type, const char *text) {
    if (type->oid == SK_OID_INT2 || type->oid == SK_OID_INT4 || type->oid == SK_OID_INT8) {
        return strpbrk(text, ".eE") == NULL ? text : NULL;
    }
    const char *respelled = sk_input_respell(arena, type->oid, text);
    return respelled != NULL ? respelled : text;
}

static const char *engine_type(sk_arena *arena, const sk_wire_type *type, const char *text) {
    const char *point = strchr(text, '.');
    if (type->oid == SK_OID_TIMESTAMP && point != NULL && strspn(point + 1, "0123456789") > 6 &&
        point[7 + strspn(point + 7, "0")] != '\0') {
        return "TIMESTAMP_NS"; /* a column may have nanoseconds, though its clients are told of a timestamp */
    }
    return type->oid == SK_OID_NUMERIC ? numeric_type(arena, text) : type->engine;
}

static bool add_typed(sk_arena *arena, sk_buffer *sql, const sk_wire_type *type, const char *text,
                      sk_error *error) {
    const char *clock = type->category == 'D' ? sk_input_clock(text) : NULL;
    const char *respelled =
        type->oid == SK_OID_BYTEA ? sk_input_bytea(arena, text) : respell(arena, type, text);
    if (respelled == NULL && type->oid == SK_OID_BYTEA && strstr(text + 1, "\\x") != NULL) {
        respelled = text; /* the engine's spelling, with an escape for each byte */
    } else if (respelled == NULL) {
        return fail_text(type->display, error);
    } else if (type->oid == SK_OID_BYTEA) {
        sk_buffer_format(sql, "unhex('%s')", respelled);
        return true;
    }
    sk_buffer_add_text(sql, "CAST(");
    (clock != NULL ? sk_buffer_add_text : sk_buffer_add_literal)(sql, clock != NULL ? clock : respelled);
    sk_buffer_format(sql, " AS %s)", engine_type(arena, type, respelled));
    return true;
}

/* A string stays a bare literal, which the engine reads as whatever type its place calls for. */
static bool add_scalar(sk_buffer *sql, const sk_wire_type *type, sk_buffer *value, sk_error *error) {
    const char *text = sk_buffer_text(value);
    if (!sk_check_statement_size(sql->size + value->size, error)) {
        return false;
    }
    if (strlen(text) != value->size || !sk_is_utf8(text, value->size)) {
        return sk_fail(error, "22021", "invalid byte sequence for encoding \"UTF8\"");
    }
    if (type == NULL || type->category == 'S') {
        sk_buffer_add_literal(sql, text);
        return true;
    }
    sk_arena *scratch = sk_arena_create();
    bool added = add_typed(scratch, sql, type, text, error);
    sk_arena_destroy(scratch);
    return added;
}

static bool add_value(sk_buffer *sql, const sk_wire_type *type, bool binary, sk_bytes value,
                      sk_error *error) {
    sk_buffer text = {0};
    if (!binary) {
        sk_buffer_add(&text, value.data, value.size);
    }
    bool ok = (!binary || sk_decode_binary(type == NULL ? SK_OID_TEXT : type->oid, value, &text, error)) &&
              add_scalar(sql, type, &text, error);
    sk_buffer_free(&text);
    return ok;
}

static bool add_binary_elements(sk_buffer *sql, const sk_wire_type *type, sk_reader *in,
                                const int64_t *lengths, int64_t dimensions, sk_error *error) {
    if (dimensions == 0) {
        int64_t size = sk_read_integer(in, 4);
        sk_buffer_add_text(sql, size == -1 ? "NULL" : "");
        return size == -1 || add_value(sql, type, true, sk_read_bytes(in, (size_t)size), error);
    }
    sk_buffer_add_text(sql, "[");
    for (int64_t i = 0; i < lengths[0] && !in->broken; i++) {
        sk_buffer_add(sql, ",", i > 0);
        if (!add_binary_elements(sql, type, in, lengths + 1, dimensions - 1, error)) {
            return false;
        }
    }
    sk_buffer_add_text(sql, "]");
    return true;
}

static bool add_binary_array(sk_buffer *sql, const sk_wire_type *type, sk_bytes value, sk_error *error) {
    sk_reader in = {value.data, value.size};
    int64_t lengths[MOST_DIMENSIONS] = {0};
    int64_t dimensions = sk_read_integer(&in, 4);
    sk_read_bytes(&in, 4); /* whether it has NULLs */
    in.broken |= sk_read_integer(&in, 4) != type->oid || dimensions < 0 || dimensions > MOST_DIMENSIONS;
    for (int64_t i = 0; i < dimensions && !in.broken; i++) {
        lengths[i] = sk_read_integer(&in, 4);
        in.broken |= lengths[i] < (i == 0 ? 0 : 1); /* so that each element costs the sender bytes */
        sk_read_bytes(&in, 4);                      /* the lower bound */
    }
    return add_binary_elements(sql, type, &in, lengths, SK_MAX(dimensions, 1), error) &&
           ((!in.broken && in.left == 0) || sk_fail(error, "22P03", "incorrect binary data format"));
}

static void skip_spaces(sk_reader *in) {
    while (in->left > 0 && isspace(in->next[0])) {
        sk_read_bytes(in, 1);
    }
}

static bool accept_byte(sk_reader *in, char byte) {
    return in->left > 0 && in->next[0] == (uint8_t)byte && sk_read_bytes(in, 1).size == 1;
}

static bool add_text_element(sk_buffer *sql, const sk_wire_type *type, sk_reader *in, sk_error *error) {
    sk_buffer text = {0};
    bool quoted = accept_byte(in, '"');
    while (!in->broken && in->left > 0 && strchr(quoted ? "\"" : ",{}\"", in->next[0]) == NULL) {
        accept_byte(in, '\\');
        sk_buffer_add(&text, sk_read_bytes(in, 1).data, 1);
    }
    while (!quoted && text.size > 0 && isspace((uint8_t)text.data[text.size - 1])) {
        text.size--;
    }
    bool ok = (quoted ? accept_byte(in, '"') : text.size > 0) || fail_text("array", error);
    if (ok && !quoted && strcasecmp(sk_buffer_text(&text), "null") == 0) {
        sk_buffer_add_text(sql, "NULL");
    } else {
        ok = ok && add_scalar(sql, type, &text, error);
    }
    sk_buffer_free(&text);
    return ok;
}

static bool add_text_array(sk_buffer *sql, const sk_wire_type *type, sk_reader *in, int depth,
                           sk_error *error) {
    skip_spaces(in);
    if (depth == MOST_DIMENSIONS || !accept_byte(in, '{')) {
        return depth == 0 ? fail_text("array", error) : add_text_element(sql, type, in, error);
    }
    sk_buffer_add_text(sql, "[");
    skip_spaces(in);
    for (bool first = true; !accept_byte(in, '}'); first = false) {
        if (!first && !accept_byte(in, ',')) {
            return fail_text("array", error);
        }
        sk_buffer_add(sql, ",", !first);
        if (!add_text_array(sql, type, in, depth + 1, error)) {
            return false;
        }
        skip_spaces(in);
    }
    sk_buffer_add_text(sql, "]");
    return depth > 0 || in->left == 0 || fail_text("array", error);
}

static bool add_array(sk_buffer *sql, const sk_wire_type *type, const sk_parameter *parameter,
                      sk_error *error) {
    sk_reader in = {parameter->value.data, parameter->value.size};
    size_t start = sql->size;
    if (parameter->binary ? !add_binary_array(sql, type, parameter->value, error)
                          : !add_text_array(sql, type, &in, 0, error)) {
        return false;
    }
    /* With no value among the elements, nothing else would say what type they have. */
    if (type != NULL && sk_buffer_text(sql)[start + strspn(sk_buffer_text(sql) + start, "[NULL,")] == ']' &&
        sql->data[start + 1] != '[') {
        sk_buffer_format(sql, "::%s[]", type->engine);
    }
    return true;
}

static void add_cast(sk_buffer *sql, const char *expression, uint32_t oid) {
    const sk_wire_type *type = sk_wire_type_find(oid);
    if (type == NULL) {
        sk_buffer_add_text(sql, expression);
    } else {
        sk_buffer_format(sql, "CAST(%s AS %s%s)", expression, type->engine, oid == type->oid ? "" : "[]");
    }
}

static bool add_parameter(sk_buffer *sql, const sk_parameter *parameter, bool wants_array, sk_error *error) {
    const sk_wire_type *type = sk_wire_type_find(parameter->type);
    if (parameter->value.data == NULL) {
        add_cast(sql, "NULL", parameter->type);
        return true;
    }
    if (type == NULL && parameter->binary && parameter->type != 0) {
        return sk_fail(error, SK_STATE_UNSUPPORTED, "the type with OID %u has no binary format",
                       parameter->type);
    }
    if (type != NULL && parameter->type == type->array_oid && !parameter->binary &&
        parameter->value.size > 0 && parameter->value.data[0] == '[') {
        sk_buffer_add_text(sql, "CAST("); /* the engine's spelling of a list */
        bool added = add_value(sql, NULL, false, parameter->value, error);
        sk_buffer_format(sql, " AS %s[])", type->engine);
        return added;
    }
    bool array = type != NULL ? parameter->type == type->array_oid
                              : wants_array && !parameter->binary && parameter->value.size > 0 &&
                                    parameter->value.data[0] == '{';
    return array ? add_array(sql, type, parameter, error)
                 : add_value(sql, type, parameter->binary, parameter->value, error);
}

/* Drivers send a list of strings with no type. These are the places that show it to be a list. */
static bool in_array_position(const sk_token *first, sk_tokens at) {
    if (at.next - first >= 2) {
        sk_tokens before = {at.text, at.next - 2, at.end};
        if (sk_peek(before, "any (") || sk_peek(before, "all (") || sk_peek(before, "some (") ||
            sk_peek(before, "unnest (")) {
            return true;
        }
    }
    at.next++;
    if (!sk_accept(&at, ": :") && !sk_accept(&at, "as")) {
        return false;
    }
    at.next += sk_next_kind(&at) == SK_TOKEN_WORD;
    return sk_peek(at, "[ ]");
}

bool sk_parameters_substitute(sk_arena *arena, sk_tokens tokens, const sk_parameter *parameters, size_t count,
                              sk_error *error) {
    /* A value is made once for each reading of it, however often the statement uses it. */
    const char **literals = SK_NEW_ARRAY(arena, const char *, 2 * count);
    size_t total = 0;
    for (const sk_token *first = tokens.next; !sk_at_end(&tokens); tokens.next++) {
        if (tokens.next->kind != SK_TOKEN_PARAMETER) {
            continue;
        }
        size_t index = number_of(&tokens) - 1;
        if (index >= count) {
            return fail_missing(&tokens, error);
        }
        bool array = in_array_position(first, tokens);
        const char **literal = &literals[2 * index + array];
        if (*literal == NULL) {
            /* The parentheses keep a string from joining a neighbour, such as E or another string. */
            sk_buffer sql = {0};
            sk_buffer_add_text(&sql, "(");
            if (!add_parameter(&sql, &parameters[index], array, error)) {
                sk_buffer_free(&sql);
                sk_error cause = *error;
                return sk_fail(error, cause.sqlstate, "parameter $%zu: %s", index + 1, cause.message);
            }
            sk_buffer_add_text(&sql, ")");
            *literal = sk_buffer_finish(&sql, arena);
        }
        tokens.next->replacement = *literal;
        total += strlen(*literal);
        if (!sk_check_statement_size(total, error)) {
            return false;
        }
    }
    return true;
}

const char *sk_parameter_cast(sk_arena *arena, const char *expression, uint32_t oid) {
    sk_buffer sql = {0};
    add_cast(&sql, expression, oid);
    return sk_buffer_finish(&sql, arena);
}
