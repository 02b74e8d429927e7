/* One schema for all the parts of a table: columns match by name, and their types widen. */
#include "coordinator/catalog/draft.h"
#include "skein/type.h"

#include <string.h>

/* A column as one shape has it, with the first part of that shape. */
typedef struct {
    const sk_type *type;
    const json_t *column;
    const sk_replicas *part;
} sighting;

typedef struct {
    const char *name;
    SK_LIST(sighting) sightings; /* those that hold values */
} column_draft;
typedef SK_LIST(column_draft) column_drafts;

static const char *mention(const sk_draft *draft, const sk_replicas *part) {
    return sk_draft_mention(draft, part->part, part->workers.items[0]);
}

static column_drafts collect_columns(sk_draft *draft) {
    column_drafts columns = {0};
    json_t *shapes = json_object();
    json_t *positions = json_object();
    SK_EACH (part, draft->parts) {
        const char *shape = sk_member_text(part->part, "shape");
        if (json_object_get(shapes, shape))
            continue;
        json_object_set_new(shapes, shape, json_true());
        size_t index;
        const json_t *column;
        json_array_foreach (part->columns, index, column) {
            const char *key = sk_fold_name(draft->scratch, sk_member_text(column, "name"));
            if (!json_object_get(positions, key)) {
                json_object_set_new(positions, key, json_integer((json_int_t)columns.count));
                SK_PUSH(draft->scratch, columns, (column_draft){sk_member_text(column, "name")});
            }
            column_draft *known = &columns.items[sk_member_count(positions, key)];
            sk_error error;
            const sk_type *type = sk_type_parse(sk_member_text(column, "type"), &error);
            if (!type)
                sk_draft_fail(draft, "%s in %s", error.message, mention(draft, part));
            else if (type->kind != SK_KIND_UNKNOWN)
                SK_PUSH(draft->scratch, known->sightings, (sighting){type, column, part});
        }
    }
    json_decref(shapes);
    json_decref(positions);
    return columns;
}

/*
 * What a column is when its types do not widen, or NULL. Text that looks like numbers in one file is still
 * text if another file has words there, as it would be had the two been one file.
 */
static const sk_type *type_of_last_resort(const column_draft *column) {
    bool all_loose = true;
    bool all_folders = true;
    bool has_json = false;
    bool has_text = false;
    bool can_be_text = true;
    SK_EACH (seen, column->sightings) {
        bool loose = sk_member_flag(seen->column, "loose");
        bool is_text = seen->type->kind == SK_KIND_VARCHAR;
        all_loose &= loose;
        all_folders &= sk_member_flag(seen->column, "folder");
        has_json |= sk_type_contains(seen->type, SK_KIND_JSON);
        has_text |= is_text;
        can_be_text &= is_text || (loose && !sk_kind_is_nested(seen->type->kind));
    }
    if (all_loose && has_json)
        return sk_type_plain(SK_KIND_JSON);
    return all_folders || (has_text && can_be_text) ? sk_type_plain(SK_KIND_VARCHAR) : NULL;
}

static void fail_conflict(sk_draft *draft, const column_draft *column, const sighting *later) {
    const sighting *earlier = column->sightings.items;
    while (earlier + 1 != later && sk_type_merge(earlier->type, later->type))
        earlier++;
    sk_draft_fail(draft, "column \"%s\" is %s in %s, but %s in %s", column->name, earlier->type->sql,
                  mention(draft, earlier->part), later->type->sql, mention(draft, later->part));
}

static const char *agree_type(sk_draft *draft, const column_draft *column) {
    const sk_type *type = sk_type_plain(SK_KIND_UNKNOWN);
    SK_EACH (seen, column->sightings) {
        type = sk_type_merge(type, seen->type);
        if (type)
            continue;
        type = type_of_last_resort(column);
        if (!type)
            fail_conflict(draft, column, seen);
        break;
    }
    const sk_type *text = sk_type_plain(SK_KIND_VARCHAR);
    return (type ? sk_type_replace(type, SK_KIND_UNKNOWN, text) : text)->sql;
}

static const char *date_member(const sk_replicas *part, const char *key) {
    return sk_member_text(json_object_get(part->part, "dates"), key);
}

static void agree_date_order(sk_draft *draft) {
    const sk_replicas *undecided = NULL;
    const sk_replicas *decider = NULL;
    SK_EACH (part, draft->parts) {
        const char *order = date_member(part, "order");
        if (!order) {
            undecided = !undecided && date_member(part, "example") ? part : undecided;
        } else if (!decider) {
            decider = part;
            draft->date_order = order;
        } else if (strcmp(order, draft->date_order) != 0) {
            sk_draft_fail(draft, "dates are in the order %s in %s (%s), but %s in %s (%s)", draft->date_order,
                          mention(draft, decider), date_member(decider, "example"), order,
                          mention(draft, part), date_member(part, "example"));
        }
    }
    if (undecided && !decider)
        sk_draft_fail(
            draft,
            "the date %s in %s may have the day or the month first; write dates as YYYY-MM-DD, or put "
            "{\"%s\": {\"date_order\": \"dmy\"}} (or \"mdy\") in _options.json in the data folder",
            date_member(undecided, "example"), mention(draft, undecided), draft->table.name);
}

void sk_draft_agree_schema(sk_draft *draft) {
    sk_arena *arena = draft->census->arena;
    column_drafts columns = collect_columns(draft);
    SK_EACH (column, columns)
        SK_PUSH(
            arena, draft->table.columns,
            (sk_column){sk_arena_text(arena, column->name), sk_arena_text(arena, agree_type(draft, column))});
    if (columns.count == 0 && draft->parts.count > 0)
        sk_draft_fail(draft, "it has no columns, because %s is empty", mention(draft, draft->parts.items));
    agree_date_order(draft);
}
