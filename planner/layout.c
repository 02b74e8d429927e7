/* Reads a layout file: a cluster that exists only on paper. */
#include "skein/planner.h"

#include <string.h>

enum {
    BYTES_PER_ROW = 64
};

typedef struct {
    sk_arena *arena;
    sk_cluster *cluster;
    json_t *indexes; /* of the workers, by name */
    sk_error *error;
} parser;

#define malformed(state, ...) sk_fail((state)->error, SK_STATE_BAD_VALUE, "malformed layout: " __VA_ARGS__)

static bool parse_workers(parser *state, const json_t *workers) {
    if (json_array_size(workers) == 0)
        return malformed(state, "\"workers\" must be a list of one or more names");
    size_t index;
    json_t *worker;
    json_array_foreach (workers, index, worker) {
        const char *name = sk_arena_text(state->arena, json_string_value(worker));
        if (name == NULL)
            return malformed(state, "item %zu of \"workers\" is not a name", index + 1);
        if (json_object_get(state->indexes, name) != NULL)
            return malformed(state, "worker \"%s\" is listed twice", name);
        json_object_set_new(state->indexes, name, json_integer((json_int_t)index));
        SK_PUSH(state->arena, state->cluster->workers, (sk_member){name, name, true});
    }
    return true;
}

static bool parse_columns(parser *state, sk_table *table, json_t *columns) {
    if (json_object_size(columns) == 0)
        return malformed(state, "table \"%s\" needs \"columns\", an object of names and types", table->name);
    const char *name;
    json_t *type;
    json_object_foreach (columns, name, type) {
        if (json_string_length(type) == 0)
            return malformed(state, "column \"%s\" of table \"%s\" needs a type", name, table->name);
        SK_PUSH(state->arena, table->columns,
                (sk_column){sk_arena_text(state->arena, name),
                            sk_arena_text(state->arena, json_string_value(type))});
    }
    return true;
}

static bool parse_split(parser *state, sk_table *table, const json_t *item) {
    size_t number = table->splits.count + 1;
    const json_t *rows = json_object_get(item, "rows");
    const json_t *workers = json_object_get(item, "workers");
    if (!json_is_integer(rows) || json_integer_value(rows) < 0 ||
        json_integer_value(rows) > (INT64_C(1) << 40))
        return malformed(state, "split %zu of table \"%s\" needs \"rows\", a count up to 2^40", number,
                         table->name);
    if (json_array_size(workers) == 0)
        return malformed(state, "split %zu of table \"%s\" needs \"workers\", a list of names", number,
                         table->name);
    uint64_t count = (uint64_t)json_integer_value(rows);
    const char *name = sk_arena_format(state->arena, "split %zu", number);
    sk_split split = {
        .name = name, .locator = name, .length = count, .rows = count, .bytes = count * BYTES_PER_ROW};
    size_t index;
    json_t *worker;
    json_array_foreach (workers, index, worker) {
        const char *holder = json_is_string(worker) ? json_string_value(worker) : "";
        const json_t *known = json_object_get(state->indexes, holder);
        if (known == NULL)
            return malformed(state, "split %zu of table \"%s\" is on the unknown worker \"%s\"", number,
                             table->name, holder);
        sk_numbers_add(state->arena, &split.workers, (uint32_t)json_integer_value(known));
    }
    table->rows += count;
    table->bytes += split.bytes;
    table->split_count++;
    table->replica_files += split.workers.count > 1;
    SK_PUSH(state->arena, table->splits, split);
    return true;
}

static bool parse_table(parser *state, const char *name, const json_t *object) {
    if (sk_cluster_table(state->cluster, name) != NULL)
        return malformed(state, "table \"%s\" is listed twice", name);
    sk_table table = {.name = sk_arena_text(state->arena, name)};
    if (!parse_columns(state, &table, json_object_get(object, "columns")))
        return false;
    const json_t *splits = json_object_get(object, "splits");
    if (!json_is_array(splits))
        return malformed(state, "table \"%s\" needs \"splits\", a list", name);
    size_t index;
    json_t *split;
    json_array_foreach (splits, index, split)
        if (!parse_split(state, &table, split))
            return false;
    SK_PUSH(state->arena, state->cluster->tables, table);
    return true;
}

static bool parse_layout(parser *state, const json_t *layout) {
    if (!parse_workers(state, json_object_get(layout, "workers")))
        return false;
    json_t *tables = json_object_get(layout, "tables");
    if (!json_is_object(tables))
        return malformed(state, "\"tables\" must be an object");
    const char *name;
    json_t *table;
    json_object_foreach (tables, name, table)
        if (!parse_table(state, name, table))
            return false;
    return true;
}

sk_cluster *sk_layout_parse(sk_arena *arena, const char *text, size_t size, sk_error *error) {
    parser state = {arena, SK_NEW(arena, sk_cluster), json_object(), error};
    state.cluster->version = 1;
    json_error_t problem;
    json_t *layout = json_loadb(size == 0 ? "" : text, size, JSON_REJECT_DUPLICATES, &problem);
    bool parsed = layout == NULL ? malformed(&state, "line %d, column %d: %s", problem.line, problem.column,
                                             problem.text)
                                 : parse_layout(&state, layout);
    json_decref(layout);
    json_decref(state.indexes);
    return parsed ? state.cluster : NULL;
}
