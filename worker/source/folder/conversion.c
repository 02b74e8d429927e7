#include "worker/source/folder/conversion.h"

#include <string.h>

static const sk_type *parse_type(const char *sql) {
    const sk_type *type = sk_type_parse(sql, &(sk_error){0});
    return type ? type : sk_type_plain(SK_KIND_UNKNOWN);
}

/* Fields that are only spaces count as text. */
bool sk_has_values(const json_t *own, const sk_column *column) {
    return sk_member_text(own, "name") &&
           (parse_type(sk_member_text(own, "type"))->kind != SK_KIND_UNKNOWN ||
            (json_object_get(own, "format") && strcmp(column->type, "VARCHAR") == 0));
}

/* JSON is read with the table's types, but under the file's own spelling of its keys. */
static const sk_type *with_own_keys(sk_arena *arena, const sk_type *own, const sk_type *table) {
    if (own->kind != table->kind || own->children.count == 0)
        return table;
    sk_type model = *own;
    model.children = SK_CLONE(arena, own->children);
    for (size_t i = 0; i < model.children.count; i++) {
        sk_type_child *child = &model.children.items[i];
        const sk_type_child *match =
            child->name ? sk_type_field(table, child->name) : &table->children.items[i];
        child->type = with_own_keys(arena, child->type, match ? match->type : child->type);
    }
    return sk_type_intern(&model);
}

/* The type in which a part gives a column, before any cast to the table's. */
static const sk_type *type_as_read(sk_arena *arena, const sk_file_format *format, const json_t *own,
                                   const sk_type *table) {
    const sk_type *type = parse_type(sk_member_text(own, "type"));
    if (format == &sk_json_format && (table->kind == SK_KIND_JSON || sk_kind_is_nested(table->kind)))
        return with_own_keys(arena, type, table);
    return format && format != &sk_parquet_format && table->kind == SK_KIND_VARCHAR ? table : type;
}

void sk_add_conversion(sk_arena *arena, const sk_file_format *format, const json_t *own,
                       const sk_column *column, const char *value, sk_buffer *sql) {
    const sk_type *table = parse_type(column->type);
    const sk_type *type = type_as_read(arena, format, own, table);
    if (table->kind == SK_KIND_JSON && type != table && format == &sk_csv_format)
        value = sk_arena_format(arena, "to_json(%s)", value);
    /* DuckDB moves a cast from DATE to the other side of a comparison, where it forgets the time zone. */
    if (sk_type_contains(table, SK_KIND_TIMESTAMP_TZ) && sk_type_contains(type, SK_KIND_DATE) &&
        type != table)
        value = sk_arena_format(arena, "CAST(%s AS %s)", value,
                                sk_type_replace(type, SK_KIND_DATE, sk_type_plain(SK_KIND_TIMESTAMP))->sql);
    sk_buffer_format(sql, "CAST(%s AS %s)", value, column->type);
}

json_t *sk_text_column(sk_arena *arena, const sk_file_format *format, const json_t *own,
                       const sk_column *column) {
    const sk_type *type = type_as_read(arena, format, own, parse_type(column->type));
    bool is_respelled = type->kind != SK_KIND_VARCHAR && type->kind != SK_KIND_JSON;
    return json_pack("{ss ss ss*}", "name", sk_member_text(own, "name"), "type", type->sql, "format",
                     is_respelled ? sk_member_text(own, "format") : NULL);
}
