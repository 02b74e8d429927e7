/* Reads a type from SQL, by recursive descent. Each function returns NULL or false at the first fault. */
#include "common/type/names.h"
#include "skein/buffer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_PRECISION = 18, /* of a DECIMAL that gives none */
    USUAL_SCALE = 3,
    ARRAY_LIMIT = 100000,
};

typedef struct {
    sk_arena *arena;
    const char *at;
    unsigned depth;
} parser;

static const sk_type *take_type(parser *self);

static char peek(parser *self) {
    while (isspace((unsigned char)*self->at))
        self->at++;
    return *self->at;
}

static bool take(parser *self, char wanted) {
    bool found = peek(self) == wanted;
    self->at += found;
    return found;
}

static bool take_number(parser *self, unsigned *number) {
    if (!isdigit((unsigned char)peek(self)))
        return false;
    char *end;
    unsigned long value = strtoul(self->at, &end, 10);
    self->at = end;
    *number = (unsigned)SK_MIN(value, UINT32_MAX);
    return true;
}

static const char *take_quoted(parser *self, char quote) {
    if (!take(self, quote))
        return NULL;
    sk_buffer text = {0};
    for (; *self->at && (*self->at != quote || self->at[1] == quote); self->at++) {
        self->at += *self->at == quote;
        sk_buffer_add(&text, self->at, 1);
    }
    const char *content = sk_buffer_finish(&text, self->arena);
    return take(self, quote) ? content : NULL;
}

static const char *take_name(parser *self) {
    if (peek(self) == '"')
        return take_quoted(self, '"');
    const char *start = self->at;
    while (sk_is_name_character(*self->at))
        self->at++;
    return self->at > start ? sk_arena_text_n(self->arena, start, (size_t)(self->at - start)) : NULL;
}

/* In STRUCT(date DATE) the first word is a name, and in STRUCT(DATE, DATE) it is a type. */
static bool is_at_unnamed_field(parser ahead) {
    sk_type_kind kind;
    peek(&ahead);
    size_t length = sk_kind_match(ahead.at, &kind);
    ahead.at += length;
    return length > 0 && strchr(",)([", peek(&ahead));
}

static bool take_argument(parser *self, sk_type *model) {
    if (!sk_kind_is_nested(model->kind)) {
        const char *label = take_quoted(self, '\'');
        SK_PUSH(self->arena, model->labels, label);
        return label != NULL;
    }
    bool named =
        model->kind == SK_KIND_UNION || (model->kind == SK_KIND_STRUCT && !is_at_unnamed_field(*self));
    sk_type_child child = {named ? take_name(self) : NULL};
    child.type = !named || child.name ? take_type(self) : NULL;
    SK_PUSH(self->arena, model->children, child);
    return child.type != NULL;
}

static const sk_type *take_arguments(parser *self, sk_type_kind kind) {
    sk_type model = {kind};
    if (!take(self, '('))
        return NULL;
    if (kind == SK_KIND_STRUCT && take(self, ')'))
        return sk_type_intern(&model);
    do {
        if (!take_argument(self, &model))
            return NULL;
    } while (take(self, ','));
    return (kind != SK_KIND_MAP || model.children.count == 2) && take(self, ')') ? sk_type_intern(&model)
                                                                                 : NULL;
}

static const sk_type *take_decimal(parser *self) {
    if (!take(self, '('))
        return sk_type_decimal(USUAL_PRECISION, USUAL_SCALE);
    unsigned precision;
    unsigned scale = 0;
    if (!take_number(self, &precision) || (take(self, ',') && !take_number(self, &scale)) || !take(self, ')'))
        return NULL;
    return sk_type_decimal(precision, scale);
}

static const sk_type *take_named_type(parser *self) {
    sk_type_kind kind;
    peek(self);
    size_t length = sk_kind_match(self->at, &kind);
    if (length == 0)
        return NULL;
    self->at += length;
    if (kind == SK_KIND_DECIMAL)
        return take_decimal(self);
    if (kind > SK_KIND_DECIMAL || (kind == SK_KIND_GEOMETRY && peek(self) == '('))
        return take_arguments(self, kind);
    unsigned ignored; /* DuckDB does not keep the length of a VARCHAR either */
    if (kind == SK_KIND_VARCHAR && take(self, '(') && !(take_number(self, &ignored) && take(self, ')')))
        return NULL;
    return sk_type_plain(kind);
}

/* After the opening bracket. */
static const sk_type *take_dimension(parser *self, const sk_type *element) {
    unsigned length;
    if (take(self, ']'))
        return sk_type_list(element);
    if (!take_number(self, &length) || length == 0 || length > ARRAY_LIMIT || !take(self, ']'))
        return NULL;
    return sk_type_intern(
        &(sk_type){SK_KIND_ARRAY, .length = length, .children = {&(sk_type_child){NULL, element}, 1}});
}

static const sk_type *take_type(parser *self) {
    unsigned depth = self->depth;
    const sk_type *type = ++self->depth <= SK_TYPE_DEPTH_LIMIT ? take_named_type(self) : NULL;
    while (type && take(self, '['))
        type = ++self->depth <= SK_TYPE_DEPTH_LIMIT ? take_dimension(self, type) : NULL;
    if (type)
        self->depth = depth;
    return type;
}

const sk_type *sk_type_parse(const char *sql, sk_error *error) {
    parser self = {sk_arena_create(), sql};
    const sk_type *type = take_type(&self);
    sk_arena_destroy(self.arena);
    if (type && peek(&self) == '\0')
        return type;
    if (self.depth > SK_TYPE_DEPTH_LIMIT)
        sk_fail(error, SK_STATE_LIMIT, "a type is nested more than %d levels deep", SK_TYPE_DEPTH_LIMIT);
    else
        sk_fail(error, SK_STATE_BAD_VALUE, "\"%s\" is not a type", sql);
    return NULL;
}
