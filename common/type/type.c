/* Making, printing and inspecting types. A type's SQL is the key under which it is interned. */
#include "common/type/names.h"
#include "skein/buffer.h"

#include <pthread.h>
#include <search.h>
#include <string.h>
#include <strings.h>

static struct {
    pthread_mutex_t lock;
    sk_arena *arena;
    void *tree;
} interned = {PTHREAD_MUTEX_INITIALIZER};

static void print_arguments(const sk_type *type, sk_buffer *sql) {
    const char *separator = "(";
    SK_EACH (label, type->labels) {
        sk_buffer_add_text(sql, separator);
        sk_buffer_add_literal(sql, *label);
        separator = ", ";
    }
    SK_EACH (child, type->children) {
        sk_buffer_add_text(sql, separator);
        if (child->name) {
            sk_buffer_add_identifier(sql, child->name);
            sk_buffer_add_text(sql, " ");
        }
        sk_buffer_add_text(sql, child->type->sql);
        separator = ", ";
    }
    if (*separator == ',')
        sk_buffer_add_text(sql, ")");
    else if (type->kind > SK_KIND_DECIMAL)
        sk_buffer_add_text(sql, "()");
}

static void print(const sk_type *type, sk_buffer *sql) {
    if (type->kind == SK_KIND_LIST) {
        sk_buffer_format(sql, "%s[]", type->children.items[0].type->sql);
    } else if (type->kind == SK_KIND_ARRAY) {
        sk_buffer_format(sql, "%s[%u]", type->children.items[0].type->sql, type->length);
    } else if (type->kind == SK_KIND_DECIMAL) {
        sk_buffer_format(sql, "DECIMAL(%u,%u)", type->precision, type->scale);
    } else {
        sk_buffer_add_text(sql, sk_kind_name(type->kind));
        print_arguments(type, sql);
    }
}

static sk_type *copy_type(sk_arena *arena, const sk_type *model) {
    sk_type *type = sk_arena_copy(arena, model, sizeof *model);
    type->sql = sk_arena_text(arena, model->sql);
    type->kinds = UINT64_C(1) << model->kind;
    type->children = SK_CLONE(arena, type->children);
    type->labels = SK_CLONE(arena, type->labels);
    SK_EACH (child, type->children) {
        child->name = sk_arena_text(arena, child->name);
        type->kinds |= child->type->kinds;
    }
    SK_EACH (label, type->labels)
        *label = sk_arena_text(arena, *label);
    return type;
}

static int compare_types(const void *a, const void *b) {
    return strcmp(((const sk_type *)a)->sql, ((const sk_type *)b)->sql);
}

const sk_type *sk_type_intern(const sk_type *model) {
    sk_buffer sql = {0};
    print(model, &sql);
    sk_type key = *model;
    key.sql = sk_buffer_text(&sql);

    pthread_mutex_lock(&interned.lock);
    if (!interned.arena)
        interned.arena = sk_arena_create();
    const sk_type *const *found = tfind(&key, &interned.tree, compare_types);
    const sk_type *type = found ? *found : copy_type(interned.arena, &key);
    if (!found)
        tsearch(type, &interned.tree, compare_types);
    pthread_mutex_unlock(&interned.lock);
    sk_buffer_free(&sql);
    return type;
}

static const sk_type *plain_types[SK_KIND_DECIMAL];

static void intern_plain_types(void) {
    for (size_t kind = 0; kind < SK_COUNT(plain_types); kind++)
        plain_types[kind] = sk_type_intern(&(sk_type){(sk_type_kind)kind});
}

const sk_type *sk_type_plain(sk_type_kind kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, intern_plain_types);
    return plain_types[kind];
}

const sk_type *sk_type_decimal(unsigned precision, unsigned scale) {
    if (precision < 1 || precision > SK_DECIMAL_DIGITS || scale > precision)
        return NULL;
    return sk_type_intern(&(sk_type){SK_KIND_DECIMAL, (uint8_t)precision, (uint8_t)scale});
}

const sk_type *sk_type_list(const sk_type *element) {
    return sk_type_intern(&(sk_type){SK_KIND_LIST, .children = {&(sk_type_child){NULL, element}, 1}});
}

const sk_type *sk_type_map(const sk_type *key, const sk_type *value) {
    sk_type_child sides[] = {{NULL, key}, {NULL, value}};
    return sk_type_intern(&(sk_type){SK_KIND_MAP, .children = {sides, SK_COUNT(sides)}});
}

const sk_type *sk_type_struct(sk_type_children fields) {
    return sk_type_intern(&(sk_type){SK_KIND_STRUCT, .children = fields});
}

bool sk_kind_is_integer(sk_type_kind kind) {
    return kind >= SK_KIND_TINYINT && kind <= SK_KIND_UHUGEINT;
}

bool sk_kind_is_number(sk_type_kind kind) {
    return sk_kind_is_integer(kind) || kind == SK_KIND_DECIMAL || kind == SK_KIND_FLOAT ||
           kind == SK_KIND_DOUBLE;
}

bool sk_kind_is_nested(sk_type_kind kind) {
    return kind >= SK_KIND_LIST;
}

bool sk_type_contains(const sk_type *type, sk_type_kind kind) {
    return type->kinds >> kind & 1;
}

bool sk_type_has_unnamed_struct(const sk_type *type) {
    SK_EACH (child, type->children)
        if ((type->kind == SK_KIND_STRUCT && !child->name) || sk_type_has_unnamed_struct(child->type))
            return true;
    return false;
}

const sk_type_child *sk_type_field(const sk_type *type, const char *name) {
    SK_EACH (child, type->children)
        if (child->name && strcasecmp(child->name, name) == 0)
            return child;
    return NULL;
}

/* With `only_empty`, a type of that kind is replaced only if it has no children. */
static const sk_type *replace(const sk_type *type, sk_type_kind kind, bool only_empty,
                              const sk_type *replacement) {
    if (type->kind == kind && !(only_empty && type->children.count))
        return replacement;
    if (!sk_type_contains(type, kind))
        return type;
    sk_arena *arena = sk_arena_create();
    sk_type model = *type;
    model.children = SK_CLONE(arena, model.children);
    SK_EACH (child, model.children)
        child->type = replace(child->type, kind, only_empty, replacement);
    type = sk_type_intern(&model);
    sk_arena_destroy(arena);
    return type;
}

const sk_type *sk_type_replace(const sk_type *type, sk_type_kind kind, const sk_type *replacement) {
    return replace(type, kind, false, replacement);
}

const sk_type *sk_type_complete(const sk_type *type) {
    type = replace(type, SK_KIND_UNKNOWN, false, sk_type_plain(SK_KIND_VARCHAR));
    return replace(type, SK_KIND_STRUCT, true, sk_type_plain(SK_KIND_JSON));
}
