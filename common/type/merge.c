/* The type that holds the values of two others. */
#include "skein/type.h"

/* In order of size. `bits` and `digits` are those of the greatest magnitude. */
static const struct {
    bool is_signed;
    int bits;
    int digits;
} integers[] = {
    [SK_KIND_TINYINT] = {true, 7, 3},    [SK_KIND_UTINYINT] = {false, 8, 3},
    [SK_KIND_SMALLINT] = {true, 15, 5},  [SK_KIND_USMALLINT] = {false, 16, 5},
    [SK_KIND_INTEGER] = {true, 31, 10},  [SK_KIND_UINTEGER] = {false, 32, 10},
    [SK_KIND_BIGINT] = {true, 63, 19},   [SK_KIND_UBIGINT] = {false, 64, 20},
    [SK_KIND_HUGEINT] = {true, 127, 38}, [SK_KIND_UHUGEINT] = {false, 128, 39},
};

/* Within a ladder, each kind holds those before it. SK_KIND_UNKNOWN ends a ladder. */
static const sk_type_kind ladders[][6] = {
    {SK_KIND_DATE, SK_KIND_TIMESTAMP_S, SK_KIND_TIMESTAMP_MS, SK_KIND_TIMESTAMP, SK_KIND_TIMESTAMP_NS},
    {SK_KIND_DATE, SK_KIND_TIMESTAMP_S, SK_KIND_TIMESTAMP_MS, SK_KIND_TIMESTAMP, SK_KIND_TIMESTAMP_TZ},
    {SK_KIND_TIME, SK_KIND_TIME_NS},
    {SK_KIND_UUID, SK_KIND_VARCHAR},
};

static const sk_type *merge_integers(sk_type_kind a, sk_type_kind b) {
    for (sk_type_kind kind = SK_KIND_TINYINT; kind <= SK_KIND_UHUGEINT; kind++)
        if (integers[kind].is_signed == (integers[a].is_signed || integers[b].is_signed) &&
            integers[kind].bits >= SK_MAX(integers[a].bits, integers[b].bits))
            return sk_type_plain(kind);
    return NULL;
}

static bool is_floating(const sk_type *type) {
    return type->kind == SK_KIND_FLOAT || type->kind == SK_KIND_DOUBLE;
}

static int whole_digits(const sk_type *type) {
    return type->kind == SK_KIND_DECIMAL ? type->precision - type->scale : integers[type->kind].digits;
}

static const sk_type *merge_numbers(const sk_type *a, const sk_type *b) {
    if (is_floating(a) || is_floating(b))
        return sk_type_plain(SK_KIND_DOUBLE);
    if (sk_kind_is_integer(a->kind) && sk_kind_is_integer(b->kind))
        return merge_integers(a->kind, b->kind);
    int scale = SK_MAX(a->scale, b->scale);
    return sk_type_decimal((unsigned)(SK_MAX(whole_digits(a), whole_digits(b)) + scale), (unsigned)scale);
}

static const sk_type *climb_ladder(sk_type_kind a, sk_type_kind b) {
    for (size_t i = 0; i < SK_COUNT(ladders); i++) {
        size_t found = 0;
        for (const sk_type_kind *rung = ladders[i]; *rung != SK_KIND_UNKNOWN; rung++)
            if ((*rung == a || *rung == b) && ++found == 2)
                return sk_type_plain(*rung);
    }
    return NULL;
}

static bool is_json_string(sk_type_kind kind) {
    return kind == SK_KIND_VARCHAR || (kind >= SK_KIND_UUID && kind <= SK_KIND_TIMESTAMP_TZ);
}

static const sk_type *merge(const sk_type *a, const sk_type *b, bool as_json);

static bool is_sequence(const sk_type *type) {
    return type->kind == SK_KIND_LIST || type->kind == SK_KIND_ARRAY;
}

/* The child of `a` that stands for this child of `b`, or NULL. */
static const sk_type_child *counterpart(const sk_type *a, const sk_type *b, size_t index) {
    return b->kind == SK_KIND_STRUCT ? sk_type_field(a, b->children.items[index].name)
                                     : &a->children.items[index];
}

static const sk_type *merge_children(const sk_type *a, const sk_type *b, bool as_json) {
    sk_arena *arena = sk_arena_create();
    sk_type model = {a->kind, .length = a->length, .children = SK_CLONE(arena, a->children)};
    if (a->length != b->length)
        model = (sk_type){SK_KIND_LIST, .children = model.children};
    bool fits = true;
    for (size_t i = 0; fits && i < b->children.count; i++) {
        const sk_type_child *own = counterpart(a, b, i);
        if (own) {
            const sk_type *merged = merge(own->type, b->children.items[i].type, as_json);
            model.children.items[own - a->children.items].type = merged;
            fits = merged != NULL;
        } else {
            SK_PUSH(arena, model.children, b->children.items[i]);
        }
    }
    const sk_type *type = fits ? sk_type_intern(&model) : NULL;
    sk_arena_destroy(arena);
    return type;
}

static bool has_named_fields(const sk_type *type) {
    SK_EACH (child, type->children)
        if (!child->name)
            return false;
    return type->kind == SK_KIND_STRUCT;
}

static const sk_type *merge(const sk_type *a, const sk_type *b, bool as_json) {
    if (a == b || b->kind == SK_KIND_UNKNOWN)
        return a;
    if (a->kind == SK_KIND_UNKNOWN)
        return b;
    if ((is_sequence(a) && is_sequence(b)) || (a->kind == SK_KIND_MAP && b->kind == SK_KIND_MAP) ||
        (has_named_fields(a) && has_named_fields(b)))
        return merge_children(a, b, as_json);
    const sk_type *type = sk_kind_is_number(a->kind) && sk_kind_is_number(b->kind)
                              ? merge_numbers(a, b)
                              : climb_ladder(a->kind, b->kind);
    if (type || !as_json)
        return type;
    return sk_type_plain(is_json_string(a->kind) && is_json_string(b->kind) ? SK_KIND_VARCHAR : SK_KIND_JSON);
}

const sk_type *sk_type_merge(const sk_type *a, const sk_type *b) {
    return merge(a, b, false);
}

const sk_type *sk_type_merge_json(const sk_type *a, const sk_type *b) {
    return merge(a, b, true);
}
