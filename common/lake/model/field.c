#include "common/lake/model/field.h"

#include <ctype.h>
#include <string.h>

const sk_type *sk_lake_primitive(const sk_lake_type_name *names, const char *name) {
    for (; names->name; names++)
        if (strcmp(names->name, name) == 0)
            return sk_type_plain(names->kind);
    sk_error ignored;
    const sk_type *type =
        strncmp(name, "decimal(", strlen("decimal(")) == 0 ? sk_type_parse(name, &ignored) : NULL;
    return type && type->kind == SK_KIND_DECIMAL ? type : NULL;
}

static bool check_names(sk_arena *arena, sk_lake_fields fields, sk_error *error) {
    json_t *seen = json_object();
    bool ok =
        fields.count > 0 || sk_fail(error, SK_STATE_UNSUPPORTED, "its schema has a struct with no fields");
    for (size_t i = 0; ok && i < fields.count; i++) {
        const char *name = fields.items[i].name;
        char *folded = sk_arena_text(arena, name);
        for (char *at = folded; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        if (!*name)
            ok = sk_fail(error, SK_STATE_UNSUPPORTED, "its schema has a field with an empty name");
        else if (json_object_get(seen, folded))
            ok = sk_fail(error, SK_STATE_UNSUPPORTED,
                         "its schema has two fields named \"%s\", apart from case, which SQL ignores", name);
        json_object_set_new_nocheck(seen, folded, json_true());
    }
    json_decref(seen);
    return ok;
}

bool sk_lake_field_nest(sk_arena *arena, sk_lake_field *field, sk_type_kind kind, sk_error *error) {
    const sk_lake_field *children = field->children.items;
    if (kind != SK_KIND_STRUCT) {
        field->type = kind == SK_KIND_LIST ? sk_type_list(children[0].type)
                                           : sk_type_map(children[0].type, children[1].type);
        return true;
    }
    if (!check_names(arena, field->children, error))
        return false;
    sk_type_children members = {0};
    SK_EACH (child, field->children)
        SK_PUSH(arena, members, (sk_type_child){child->name, child->type});
    field->type = sk_type_struct(members);
    return true;
}

const sk_lake_field *sk_lake_field_find(sk_lake_fields fields, int64_t id) {
    SK_EACH (field, fields) {
        if (field->id == id)
            return field;
        const sk_lake_field *inner =
            field->type->kind == SK_KIND_STRUCT ? sk_lake_field_find(field->children, id) : NULL;
        if (inner)
            return inner;
    }
    return NULL;
}

json_t *sk_lake_field_json(const sk_lake_field *field) {
    json_t *json =
        json_pack("{sIssss}", "id", (json_int_t)field->id, "name", field->name, "type", field->type->sql);
    json_t *names = json_array(), *children = json_array();
    SK_EACH (name, field->names)
        json_array_append_new(names, json_string(*name));
    SK_EACH (child, field->children)
        json_array_append_new(children, sk_lake_field_json(child));
    json_object_set_new(json, "names", names);
    json_object_set_new(json, "children", children);
    if (field->default_text)
        json_object_set_new(json, "default",
                            field->children.count ? json_true() : json_string(field->default_text));
    if (field->required)
        json_object_set_new(json, "required", json_true());
    if (field->partition)
        json_object_set_new(json, "partition", json_true());
    return json;
}

static bool narrow_to(sk_arena *arena, sk_lake_fields fields, int64_t id, sk_lake_field *narrowed) {
    SK_EACH (field, fields) {
        sk_lake_field child;
        *narrowed = *field;
        if (field->id == id)
            return field->children.count == 0;
        if (field->type->kind != SK_KIND_STRUCT || !narrow_to(arena, field->children, id, &child))
            continue;
        sk_error ignored;
        narrowed->children = (sk_lake_fields){sk_arena_copy(arena, &child, sizeof child), 1, 1};
        return sk_lake_field_nest(arena, narrowed, SK_KIND_STRUCT, &ignored);
    }
    return false;
}

json_t *sk_lake_key_json(sk_arena *arena, sk_lake_fields fields, int64_t id) {
    sk_lake_field key;
    return narrow_to(arena, fields, id, &key) ? sk_lake_field_json(&key) : NULL;
}
