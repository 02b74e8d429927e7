#include "coordinator/write/tables.h"

#include "coordinator/write/dependents.h"
#include "coordinator/write/sql.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_VARCHAR = 10485760
};

static void add_typed_column(sk_buffer *sql, const sk_column_syntax *column) {
    if (column->type.text == NULL && column->default_value.text == NULL)
        return;
    sk_buffer_add_text(sql, sql->size == 0 ? "SELECT " : ", ");
    sk_buffer_add_text(sql, column->type.text != NULL ? "CAST((" : "((");
    sk_add_run(sql, column->default_value);
    sk_buffer_add_text(sql, column->default_value.text != NULL ? ")" : "NULL)");
    sk_buffer_add_text(sql, column->type.text != NULL ? " AS " : "");
    sk_add_run(sql, column->type);
    sk_buffer_add_text(sql, ")");
}

const char *sk_types_query(sk_arena *arena, const sk_write_syntax *syntax) {
    sk_buffer sql = {0};
    SK_EACH (column, syntax->definitions)
        add_typed_column(&sql, column);
    SK_EACH (alteration, syntax->alterations)
        add_typed_column(&sql, &alteration->column);
    return sql.size > 0 ? sk_buffer_finish(&sql, arena) : NULL;
}

/* A default is put into other statements' queries, where a table that it read might be another. */
static bool read_default(sk_arena *arena, sk_tokens value, const char **sql, sk_error *error) {
    sk_buffer text = {0};
    for (sk_tokens rest = value; !sk_at_end(&rest); rest.next++)
        if (sk_peek(rest, "select") || sk_peek(rest, "( from"))
            return sk_fail(error, SK_STATE_UNSUPPORTED, "cannot use a subquery in a DEFAULT expression");
    sk_add_run(&text, value);
    *sql = value.text != NULL ? sk_buffer_finish(&text, arena) : NULL;
    return true;
}

/* The engine forgets the length of a text type, so it is taken from the declaration. */
static bool read_length(sk_arena *arena, sk_tokens type, sk_design_column *column, sk_error *error) {
    sk_accept(&type, "pg_catalog .");
    sk_accept(&type, "national");
    bool is_character =
        sk_accept(&type, "character") || sk_accept(&type, "char") || sk_accept(&type, "nchar");
    bool varies = sk_accept(&type, is_character ? "varying" : "varchar");
    if (!is_character && !varies && !sk_accept(&type, "bpchar"))
        return true;
    sk_tokens group;
    const char *given = sk_accept_group(&type, &group) ? sk_accept_value(arena, &group) : NULL;
    unsigned long length = given != NULL ? strtoul(given, NULL, 10) : is_character && !varies;
    if (given != NULL && (length < 1 || length > LONGEST_VARCHAR))
        return sk_fail(error, SK_STATE_BAD_VALUE, "the length of column \"%s\" must be between 1 and %d",
                       column->name, LONGEST_VARCHAR);
    if (length > 0 && sk_type_contains(column->type, SK_KIND_ARRAY))
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "column \"%s\" cannot have both a length and a number of elements", column->name);
    column->length = (uint32_t)length;
    column->padded = length > 0 && !varies;
    return true;
}

static bool add_defined_column(sk_edit *edit, sk_design *design, const sk_column_syntax *syntax,
                               const sk_column *bound, bool has_files, sk_error *error) {
    sk_arena *arena = edit->arena;
    sk_design_column column = {syntax->name, sk_type_parse(bound->type, error), .not_null = syntax->not_null};
    return column.type != NULL &&
           (!edit->keeps_lengths || read_length(arena, syntax->type, &column, error)) &&
           read_default(arena, syntax->default_value, &column.default_sql, error) &&
           sk_design_add_column(arena, design, column, has_files, error);
}

/* Names that a query repeats get a suffix, as in DuckDB. */
static bool add_query_column(sk_arena *arena, sk_design *design, const char *given, const sk_column *bound,
                             sk_error *error) {
    sk_design_column column = {sk_arena_text(arena, given != NULL ? given : bound->name),
                               sk_type_parse(bound->type, error)};
    for (size_t repeat = 1; given == NULL && sk_design_find(design, column.name) < design->columns.count;
         repeat++)
        column.name = sk_arena_format(arena, "%s_%zu", bound->name, repeat);
    return column.type != NULL && sk_design_add_column(arena, design, column, false, error);
}

static bool read_keys(sk_arena *arena, const sk_design *design, sk_texts names, bool dividing,
                      sk_numbers *keys, sk_error *error) {
    *keys = (sk_numbers){0};
    if (names.count > 0 && !sk_design_positions(arena, design, names, keys, error))
        return false;
    SK_EACH (key, *keys) {
        const sk_design_column *column = &design->columns.items[*key];
        if (dividing && !sk_type_can_divide(column->type)) {
            sk_fail(error, "42804", "rows cannot be divided by column \"%s\", of type %s", column->name,
                    column->type->sql);
            return sk_hint(error, "Use an integer, text, boolean, enum, UUID, DATE or TIMESTAMP column.");
        }
    }
    return true;
}

static bool set_layout(sk_arena *arena, sk_design *design, sk_alteration_kind part,
                       const sk_layout_syntax *layout, sk_error *error) {
    if (part == SK_ALTER_PARTITION)
        return read_keys(arena, design, layout->partition, true, &design->partition, error);
    if (part == SK_ALTER_SORT)
        return read_keys(arena, design, layout->sort, false, &design->sort, error);
    design->buckets = layout->buckets;
    return read_keys(arena, design, layout->bucket, true, &design->bucket, error);
}

static bool copy_constraints(sk_edit *edit, const sk_write_syntax *syntax, sk_design *design,
                             sk_error *error) {
    sk_entry model;
    if (!sk_find_entry(edit, SK_SUBJECT_TABLE, syntax->like, &model, error))
        return false;
    sk_design like =
        model.table != NULL ? sk_design_read(edit->arena, model.table->definition) : (sk_design){0};
    for (size_t i = 0; i < SK_MIN(like.columns.count, design->columns.count); i++) {
        design->columns.items[i].not_null = like.columns.items[i].not_null;
        design->columns.items[i].length = like.columns.items[i].length;
        design->columns.items[i].padded = like.columns.items[i].padded;
        design->columns.items[i].default_sql =
            syntax->like_defaults ? like.columns.items[i].default_sql : NULL;
    }
    return true;
}

bool sk_design_new_table(sk_edit *edit, const sk_write_syntax *syntax, const sk_entry *place,
                         sk_columns bound, sk_design *design, sk_error *error) {
    sk_arena *arena = edit->arena;
    *design = (sk_design){place->schema, place->name, .drop_on_commit = syntax->drop_on_commit};
    size_t named = SK_MAX(syntax->columns.count, syntax->definitions.count);
    if (named > bound.count || (syntax->definitions.count > 0 && named != bound.count))
        return sk_fail(error, SK_STATE_SYNTAX, "%zu columns are named, but the query gives %zu", named,
                       bound.count);
    for (size_t i = 0; i < bound.count; i++) {
        const char *given = i < syntax->columns.count ? syntax->columns.items[i] : NULL;
        if (syntax->definitions.count > 0 ? !add_defined_column(edit, design, &syntax->definitions.items[i],
                                                                &bound.items[i], false, error)
                                          : !add_query_column(arena, design, given, &bound.items[i], error))
            return false;
    }
    return (syntax->like.name == NULL || copy_constraints(edit, syntax, design, error)) &&
           set_layout(arena, design, SK_ALTER_PARTITION, &syntax->layout, error) &&
           set_layout(arena, design, SK_ALTER_SORT, &syntax->layout, error) &&
           set_layout(arena, design, SK_ALTER_BUCKET, &syntax->layout, error);
}

uint64_t sk_create_table(sk_edit *edit, const sk_design *design) {
    sk_catalog_state *state = edit->state;
    const sk_table_version *old = sk_state_table(state, SK_SOURCE_WRITTEN, design->schema, design->name);
    if (old != NULL)
        sk_remove_table(edit, old);
    sk_table_definition definition = sk_design_definition(edit->arena, design);
    sk_table_version *version = sk_version_create(0, &definition);
    uint64_t id = version->id;
    sk_state_put_table(state, version);
    return id;
}

/* ---- Altering ---- */

static void close_gap(sk_numbers keys, uint32_t position) {
    SK_EACH (key, keys)
        *key -= *key > position;
}

static bool drop_column(sk_design *design, uint32_t position, sk_error *error) {
    sk_design_column *column = &design->columns.items[position];
    if (design->columns.count == 1)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "cannot drop the only column of table \"%s\"",
                       design->name);
    if (sk_numbers_contain(design->partition, position) || sk_numbers_contain(design->sort, position) ||
        sk_numbers_contain(design->bucket, position)) {
        sk_fail(error, "42P16", "cannot drop column \"%s\", which is part of the table's layout",
                column->name);
        return sk_hint(error,
                       "First use ALTER TABLE ... RESET PARTITION BY, RESET ORDER BY or RESET CLUSTERED BY.");
    }
    memmove(column, column + 1, (--design->columns.count - position) * sizeof *column);
    close_gap(design->partition, position);
    close_gap(design->sort, position);
    close_gap(design->bucket, position);
    return true;
}

static bool alter_column(sk_edit *edit, const sk_alteration *alteration, sk_design *design,
                         sk_follow_up *follow_up, sk_error *error) {
    uint32_t position;
    if (!sk_design_position(design, alteration->column.name, &position, error))
        return false;
    sk_design_column *column = &design->columns.items[position];
    if (alteration->kind == SK_ALTER_DROP_COLUMN)
        return drop_column(design, position, error);
    if (alteration->kind == SK_ALTER_DEFAULT)
        return read_default(edit->arena, alteration->column.default_value, &column->default_sql, error);
    if (alteration->kind == SK_ALTER_NOT_NULL) {
        *follow_up =
            (sk_follow_up){.verify = alteration->column.not_null && !column->not_null, .column = position};
        column->not_null = alteration->column.not_null;
        return true;
    }
    if (strcasecmp(column->name, alteration->new_name) != 0 &&
        !sk_design_check_name(design, alteration->new_name, error))
        return false;
    column->name = alteration->new_name;
    return true;
}

bool sk_alter_design(sk_edit *edit, const sk_alteration *alteration, const sk_column **bound,
                     sk_design *design, sk_follow_up *follow_up, sk_error *error) {
    const sk_column_syntax *column = &alteration->column;
    const sk_column *typed =
        column->type.text != NULL || column->default_value.text != NULL ? (*bound)++ : NULL;
    bool adding = alteration->kind == SK_ALTER_ADD_COLUMN;
    *follow_up = (sk_follow_up){0};
    if (alteration->optional && (sk_design_find(design, column->name) < design->columns.count) == adding) {
        sk_edit_notice(edit, "column \"%s\" %s, skipping", column->name,
                       adding ? "already exists" : "does not exist");
        return true;
    }
    if (adding) {
        *follow_up = (sk_follow_up){column->default_value.text != NULL, column->not_null,
                                    (uint32_t)design->columns.count};
        return add_defined_column(edit, design, column, typed, true, error);
    }
    if (column->name != NULL)
        return alter_column(edit, alteration, design, follow_up, error);
    const sk_layout_syntax *layout = &alteration->layout;
    follow_up->rewrite = layout->partition.count + layout->sort.count + layout->bucket.count > 0;
    return alteration->kind == SK_ALTER_NOTHING ||
           set_layout(edit->arena, design, alteration->kind, layout, error);
}

void sk_redefine_table(sk_edit *edit, uint64_t table, const sk_design *design) {
    sk_catalog_state *state = edit->state;
    sk_table_definition model = sk_design_definition(edit->arena, design);
    const sk_table_definition *definition = sk_table_definition_create(&model);
    sk_table_version *version = sk_version_edit(sk_state_table_by_id(state, table));
    sk_version_define(version, definition);
    sk_item_release(definition);
    sk_state_put_table(state, version);
}

void sk_truncate_table(sk_edit *edit, const sk_table_version *table) {
    sk_table_version *version = sk_version_edit(table);
    SK_MAP_EACH(sk_file, file, table->files)
    sk_version_set_file(version, file->item.key, NULL);
    sk_state_put_table(edit->state, version);
}
