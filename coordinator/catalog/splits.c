/* The splits of a table, with their locators, bounds and constants. */
#include "coordinator/catalog/draft.h"
#include "skein/type.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SECONDS_A_DAY = 86400
};

typedef sk_shape_mapping shape_match;

void sk_draft_agree_schema(sk_draft *draft) {
    SK_LIST(sk_table_shape) shapes = {0};
    json_t *seen = json_object();
    SK_EACH (part, draft->parts) {
        if (json_object_get(seen, sk_member_text(part->part, "shape")))
            continue;
        json_object_set_new(seen, sk_member_text(part->part, "shape"), json_true());
        char *detail = json_dumps(json_object_get(part->part, "detail"), JSON_COMPACT);
        SK_PUSH(draft->scratch, shapes,
                (sk_table_shape){sk_shape_read(draft->scratch, part->columns),
                                 sk_draft_mention(draft, part->part, part->workers.items[0]),
                                 sk_arena_text(draft->scratch, detail)});
        free(detail);
    }
    json_decref(seen);
    draft->schema = sk_schema_settle(draft->scratch, draft->table.name, shapes.items, shapes.count);
    sk_arena *arena = draft->census->arena;
    SK_EACH (column, draft->schema.columns)
        SK_PUSH(arena, draft->table.columns,
                (sk_column){sk_arena_text(arena, column->name), column->type->sql});
    if (draft->schema.problem)
        sk_draft_fail(draft, "%s", draft->schema.problem);
}

static shape_match match_shape(const sk_draft *draft, const json_t *shape) {
    sk_schema_columns columns = {0};
    SK_EACH (column, draft->table.columns) {
        const sk_type *type = sk_type_parse(column->type, &(sk_error){0});
        SK_PUSH(draft->scratch, columns,
                (sk_schema_column){column->name, type ? type : sk_type_plain(SK_KIND_UNKNOWN)});
    }
    return sk_schema_map(draft->scratch, columns, sk_shape_read(draft->scratch, shape));
}

static uint64_t range_member(const json_t *range, size_t member) {
    return (uint64_t)json_integer_value(json_array_get(range, member));
}

static const char *make_locator(const sk_draft *draft, const sk_replicas *part, const shape_match *match) {
    static const char *const members[] = {"source", "name", "shape", "detail", "values"};
    const json_t *ranges = json_object_get(part->part, "ranges");
    const json_t *last = json_array_get(ranges, json_array_size(ranges) - 1);
    uint64_t length = range_member(last, SK_RANGE_FIRST) + range_member(last, SK_RANGE_LENGTH);
    json_t *locator = json_pack("{sO* sI so}", "stamps", part->stamps, "length", (json_int_t)length,
                                "differs", json_loads(match->differs, 0, NULL));
    for (size_t i = 0; i < SK_COUNT(members); i++)
        json_object_set(locator, members[i], json_object_get(part->part, members[i]));
    char *text = json_dumps(locator, JSON_COMPACT);
    const char *kept = sk_arena_text(draft->census->arena, text);
    free(text);
    json_decref(locator);
    return kept;
}

static const char **list_constants(const sk_draft *draft, const sk_replicas *part, const shape_match *match) {
    const json_t *values = json_object_get(part->part, "values");
    if (!values)
        return NULL;
    const char **constants = SK_NEW_ARRAY(draft->census->arena, const char *, draft->table.columns.count);
    for (size_t i = 0; i < draft->table.columns.count; i++) {
        if (match->sources[i].folder)
            constants[i] =
                sk_arena_text(draft->census->arena, sk_member_text(values, match->sources[i].folder));
    }
    return constants;
}

static sk_bounds bound_constant(const char *text, const char *type) {
    struct tm date = {0};
    bool is_date = strcmp(type, "DATE") == 0;
    if (!text || (is_date && !strptime(text, "%Y-%m-%d", &date)))
        return (sk_bounds){.has_nulls = true};
    int64_t value = is_date ? timegm(&date) / SECONDS_A_DAY : strtoll(text, NULL, 10);
    return (sk_bounds){true, false, value, value};
}

static const sk_bounds *list_bounds(const sk_draft *draft, const json_t *range, const shape_match *match,
                                    const char *const *constants) {
    const json_t *reported = json_array_get(range, SK_RANGE_BOUNDS);
    if (!reported && !constants)
        return NULL;
    sk_bounds *bounds = SK_NEW_ARRAY(draft->census->arena, sk_bounds, draft->table.columns.count);
    for (size_t i = 0; i < draft->table.columns.count; i++) {
        const sk_column_source *column = &match->sources[i];
        const json_t *entry = json_array_get(reported, (size_t)column->position);
        bounds[i].has_nulls = true;
        if (column->bounded && column->folder)
            bounds[i] = bound_constant(constants ? constants[i] : NULL, draft->table.columns.items[i].type);
        else if (column->bounded && json_array_size(entry) == 3)
            bounds[i] = (sk_bounds){true, !json_is_false(json_array_get(entry, 2)),
                                    json_integer_value(json_array_get(entry, 0)),
                                    json_integer_value(json_array_get(entry, 1))};
    }
    return bounds;
}

static void add_splits(sk_draft *draft, const sk_replicas *part, const shape_match *match) {
    sk_arena *arena = draft->census->arena;
    sk_split split = {sk_arena_text(arena, sk_member_text(part->part, "name")),
                      make_locator(draft, part, match), .workers = part->workers,
                      .constants = list_constants(draft, part, match)};
    size_t index;
    const json_t *range;
    json_array_foreach (json_object_get(part->part, "ranges"), index, range) {
        split.first = range_member(range, SK_RANGE_FIRST);
        split.length = range_member(range, SK_RANGE_LENGTH);
        split.rows = range_member(range, SK_RANGE_ROWS);
        split.bytes = range_member(range, SK_RANGE_BYTES);
        split.bounds = list_bounds(draft, range, match, split.constants);
        SK_PUSH(arena, draft->table.splits, split);
        draft->table.rows += split.rows;
    }
    draft->table.replica_files += part->workers.count > 1;
}

void sk_draft_list_splits(sk_draft *draft) {
    SK_LIST(shape_match) matches = {0};
    json_t *positions = json_object();
    SK_EACH (part, draft->parts) {
        const char *shape = sk_member_text(part->part, "shape");
        if (!json_object_get(positions, shape)) {
            json_object_set_new(positions, shape, json_integer((json_int_t)matches.count));
            SK_PUSH(draft->scratch, matches,
                    draft->schema.mappings ? draft->schema.mappings[matches.count]
                                           : match_shape(draft, part->columns));
        }
        add_splits(draft, part, &matches.items[sk_member_count(positions, shape)]);
    }
    json_decref(positions);
}
