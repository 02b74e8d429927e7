#include "common/lake/delta/table.h"

#include "common/lake/delta/log.h"
#include "common/lake/delta/schema.h"
#include "skein/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    GUESSED_ROW_BYTES = 50
};

typedef SK_LIST(const sk_delta_file *) live_files;

static bool is_absolute(const char *path) {
    const char *slash = strchr(path, '/');
    return slash && (slash == path || (slash[-1] == ':' && !memchr(path, '=', (size_t)(slash - path))));
}

static const char *locate(const sk_lake_snapshot *snapshot, sk_arena *arena, const char *path,
                          sk_error *error) {
    return is_absolute(path) ? sk_lake_locate(snapshot, arena, NULL, path, error)
                             : sk_arena_format(arena, "%s/%s", snapshot->root, path);
}

static uint64_t count_rows(const sk_delta_file *file) {
    return file->rows >= 0 ? (uint64_t)file->rows : file->size / GUESSED_ROW_BYTES;
}

/* ---- Replaying the log ---- */

/* One spelling for a file that one action names by a relative path and another by an absolute one. */
static const char *canonical_path(const sk_lake_snapshot *snapshot, const char *path) {
    sk_error ignored;
    const char *location = is_absolute(path) ? locate(snapshot, snapshot->arena, path, &ignored) : NULL;
    size_t length = strlen(snapshot->root);
    if (location && strncmp(location, snapshot->root, length) == 0 && location[length] == '/')
        return location + length + 1;
    return location ?: path;
}

static const char *vector_id(const sk_delta_file *file) {
    return file->vector ? file->vector->id : "";
}

/*
 * From the newest action back, the first that names a file decides. A removal names the file together with
 * its deletion vector, since a commit that changes the vector both removes and adds the path.
 */
static void replay(sk_lake_snapshot *snapshot, const sk_delta_segment *segment) {
    live_files *live = snapshot->state = SK_NEW(snapshot->arena, live_files);
    json_t *decided =
        json_object(); /* by path: true once it is live, or else the vectors that were removed */
    for (size_t i = 0; i < segment->files.count; i++) {
        const sk_delta_actions *actions = segment->files.items[i];
        for (size_t index = actions->added.count; index-- > 0;) {
            const sk_delta_file *file = &actions->added.items[index];
            const char *path = canonical_path(snapshot, file->path);
            const json_t *decision = json_object_get(decided, path);
            if (json_is_true(decision) || json_object_get(decision, vector_id(file)))
                continue;
            if (i < segment->commits)
                json_object_set_new_nocheck(decided, path, json_true());
            SK_PUSH(snapshot->arena, *live, file);
            snapshot->rows += count_rows(file);
        }
        for (size_t index = 0; i < segment->commits && index < actions->removed.count; index++) {
            const sk_delta_file *file = &actions->removed.items[index];
            const char *path = canonical_path(snapshot, file->path);
            if (!json_object_get(decided, path))
                json_object_set_new_nocheck(decided, path, json_object());
            json_object_set_new_nocheck(json_object_get(decided, path), vector_id(file), json_true());
        }
    }
    json_decref(decided);
}

/* ---- Statistics ---- */

typedef struct {
    sk_arena *arena;
    const sk_delta_file *file;
} file_view;

static sk_lake_value partition_value(const file_view *view, const sk_lake_field *column) {
    SK_EACH (value, view->file->partition)
        if (strcasecmp(value->column, column->names.items[0]) == 0 && value->text.size > 0)
            return sk_lake_value_parse(view->arena, column->type, value->text);
    return (sk_lake_value){SK_LAKE_NULL};
}

/* Writers put decimals through a double, so the bound is moved out by more than that can lose. */
static sk_lake_value decimal_bound(const sk_type *type, double number, int outward) {
    double unscaled = number * pow(10, type->scale);
    unscaled += outward * (fabs(unscaled) * 1e-12 + 1);
    return fabs(unscaled) < 1e38 ? sk_lake_integer((__int128)unscaled) : (sk_lake_value){0};
}

/* A long text is cut short, so the greatest value is only known to begin like this. No UTF-8 has the byte
 * 0xff. */
static sk_lake_value text_bound(sk_arena *arena, sk_bytes text, int outward) {
    if (outward < 0)
        return sk_lake_bytes(text.data, text.size);
    uint8_t *extended = (uint8_t *)sk_arena_text_n(arena, (const char *)text.data, text.size);
    extended[text.size] = 0xff;
    return sk_lake_bytes(extended, text.size + 1);
}

/* `outward` is -1 for a minimum and 1 for a maximum. */
static sk_lake_value typed_bound(sk_arena *arena, const sk_lake_field *column, sk_lake_value bound,
                                 int outward) {
    const sk_type *type = column->type;
    if (bound.kind == SK_LAKE_UNKNOWN)
        return bound;
    if (bound.kind == SK_LAKE_BYTES) {
        if (type->kind == SK_KIND_VARCHAR)
            return text_bound(arena, bound.bytes, outward);
        bool temporal = type->kind == SK_KIND_DATE || sk_lake_ticks_per_second(type) > 0;
        bound = temporal ? sk_lake_value_parse(arena, type, bound.bytes) : (sk_lake_value){0};
        /* Timestamps are cut to milliseconds. */
        bound.integer += outward * (sk_lake_ticks_per_second(type) / 1000);
        return bound;
    }
    double number = bound.kind == SK_LAKE_REAL ? bound.real : (double)bound.integer;
    if (type->kind == SK_KIND_DECIMAL)
        return decimal_bound(type, number, outward);
    if (sk_lake_kind_of(type) == SK_LAKE_REAL && !column->widened)
        return sk_lake_real(type->kind == SK_KIND_FLOAT ? (float)number : number);
    bool whole = sk_kind_is_integer(type->kind) || type->kind == SK_KIND_BOOLEAN;
    return whole && bound.kind == SK_LAKE_INTEGER ? bound : (sk_lake_value){0};
}

static sk_lake_range column_range(void *context, const sk_lake_field *column) {
    const file_view *view = context;
    if (column->partition)
        return sk_lake_range_of(partition_value(view, column));
    SK_EACH (known, view->file->statistics)
        if (column->children.count == 0 && strcmp(known->column, column->names.items[0]) == 0)
            return (sk_lake_range){typed_bound(view->arena, column, known->least, -1),
                                   typed_bound(view->arena, column, known->greatest, 1),
                                   .no_nulls = known->nulls == 0,
                                   .only_nulls = known->nulls > 0 && known->nulls == view->file->rows};
    return (sk_lake_range){0};
}

static bool judge_file(void *context, const sk_lake_test *test) {
    sk_lake_range range = column_range(context, test->field);
    return sk_lake_range_may_pass(&range, test);
}

/* ---- Listing ---- */

/* A vector counts whatever the table's properties now say. */
static bool attach_vector(const sk_lake_snapshot *snapshot, const file_view *view, json_t *locator,
                          sk_error *error) {
    const sk_delta_vector *vector = view->file->vector;
    const char *location = vector->location ? locate(snapshot, view->arena, vector->location, error) : NULL;
    if (vector->location && !location)
        return false;
    json_t *json = json_pack("{sIsIsIss}", "rows", (json_int_t)vector->rows, "length",
                             (json_int_t)vector->length, "offset", (json_int_t)vector->offset,
                             location ? "location" : "inline", location ?: vector->inline_text);
    return json_object_set_new(locator, "vector", json) == 0 ||
           sk_fail(error, SK_STATE_CORRUPT, "the name of a deletion vector is not UTF-8");
}

static bool add_file(const sk_lake_snapshot *snapshot, sk_lake_scan *scan, file_view *view, sk_error *error) {
    sk_lake_file file = {locate(snapshot, view->arena, view->file->path, error), .size = view->file->size,
                         .rows = count_rows(view->file)};
    json_t *locator = json_object();
    bool ok = file.location && (!view->file->vector || attach_vector(snapshot, view, locator, error));
    SK_EACH (column, snapshot->columns)
        ok = ok && (!column->partition ||
                    sk_lake_set_constant(view->arena, locator, column, partition_value(view, column), error));
    if (ok)
        return sk_lake_scan_add(snapshot, scan, file, locator, column_range, view, error);
    json_decref(locator);
    return false;
}

/* The oldest file comes first, so that a table which grows in order is read in order. */
static bool list_files(sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_error *error) {
    const live_files *live = snapshot->state;
    bool ok = true;
    for (size_t i = live->count; ok && i-- > 0;) {
        file_view view = {sk_arena_create(), live->items[i]};
        ok = !sk_lake_filter_may_pass(scan->filter, judge_file, &view) ||
             add_file(snapshot, scan, &view, error);
        sk_arena_destroy(view.arena);
    }
    return ok;
}

/* ---- Opening ---- */

static bool read_definition(sk_lake_snapshot *snapshot, const sk_delta_segment *segment,
                            int64_t *stamped_from, sk_error *error) {
    const char *protocol_text = NULL, *metadata_text = NULL;
    SK_EACH (actions, segment->files) {
        protocol_text = protocol_text ?: (*actions)->protocol;
        metadata_text = metadata_text ?: (*actions)->metadata;
    }
    if (!protocol_text || !metadata_text)
        return sk_fail(error, SK_STATE_CORRUPT, "its log has no %s action",
                       protocol_text ? "metaData" : "protocol");
    json_t *protocol = json_loads(protocol_text, JSON_ALLOW_NUL, NULL);
    json_t *metadata = json_loads(metadata_text, JSON_ALLOW_NUL, NULL);
    bool ok = sk_delta_read_schema(snapshot, protocol, metadata, error);
    *stamped_from = sk_delta_stamped_from(protocol, metadata);
    snapshot->identity = sk_arena_format(snapshot->arena, "version %" PRId64 " of table %s", segment->version,
                                         sk_member_text(metadata, "id") ?: "");
    json_decref(protocol);
    json_decref(metadata);
    return ok;
}

bool sk_delta_open(sk_lake_snapshot *snapshot, sk_lake_at at, sk_error *error) {
    if (at.kind == SK_AT_REFERENCE || (at.kind == SK_AT_VERSION && at.number < 0))
        return sk_fail(error, SK_STATE_BAD_VALUE, "the version of a Delta table is a whole number from 0 up");
    sk_delta_segment segment;
    int64_t version = at.kind == SK_AT_VERSION ? at.number : -1, stamped_from = INT64_MAX;
    if (!sk_delta_read_segment(snapshot, version, &segment, error) ||
        !read_definition(snapshot, &segment, &stamped_from, error))
        return false;
    if (at.kind == SK_AT_TIMESTAMP)
        return sk_delta_version_at(snapshot, at.number, stamped_from, &version, error) &&
               sk_delta_open(snapshot, (sk_lake_at){SK_AT_VERSION, version}, error);
    replay(snapshot, &segment);
    snapshot->list = list_files;
    return true;
}
