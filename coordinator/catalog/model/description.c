#include "coordinator/catalog/model/description.h"

#include "coordinator/catalog/model/pack.h"
#include "skein/lake.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* The members of a part that are typed here or belong to its file, and so are not opaque. */
static const char *const known_members[] = {"problem", "transient", "label",  "shape", "columns",
                                            "ranges",  "name",      "table",  "size",  "stamp",
                                            "digest",  "identity",  "server", "role",  "worker"};

static void destroy_shape(void *item) {
    sk_arena_destroy(((sk_shared_shape *)item)->arena);
}

const sk_shared_shape *sk_shared_shape_create(const json_t *columns) {
    sk_arena *arena = sk_arena_create();
    const char *text = sk_json_dump(arena, columns);
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    const char *key = sk_arena_format(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    sk_shared_shape *shape = SK_NEW(arena, sk_shared_shape);
    *shape = (sk_shared_shape){{1, key, destroy_shape}, text, sk_shape_read(arena, columns), arena};
    return shape;
}

static const sk_shared_shape *find_shape(const json_t *part, sk_map *shapes) {
    const json_t *columns = json_object_get(part, "columns");
    if (!json_is_array(columns))
        return sk_member_text(part, "shape") ? sk_map_get(*shapes, sk_member_text(part, "shape")) : NULL;
    const sk_shared_shape *made = sk_shared_shape_create(columns);
    const sk_shared_shape *known = sk_map_get(*shapes, made->item.key);
    if (known)
        sk_item_release(made);
    else
        sk_map_put(shapes, made);
    return known ? known : made;
}

typedef struct {
    const json_t *part;
    const sk_shared_shape *shape;
    const char *opaque;
} part_model;

static uint64_t number_at(const json_t *list, size_t index) {
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

static const char *pack_span(sk_packer *packer, const json_t *entry) {
    const char *least = json_string_value(json_array_get(entry, 0));
    const char *greatest = json_string_value(json_array_get(entry, 1));
    char *span = least && greatest ? sk_pack(packer, NULL, strlen(least) + strlen(greatest) + 2) : NULL;
    if (span)
        memcpy(stpcpy(span, least) + 1, greatest, strlen(greatest) + 1);
    return span;
}

static sk_file_range pack_range(sk_packer *packer, const json_t *reported) {
    size_t column;
    size_t count = 0;
    const json_t *entry;
    json_array_foreach (json_array_get(reported, SK_RANGE_BOUNDS), column, entry)
        count += json_array_size(entry) >= 3;
    sk_column_bounds *packed = sk_pack(packer, NULL, count * sizeof *packed);
    sk_file_range range = {number_at(reported, SK_RANGE_FIRST), number_at(reported, SK_RANGE_LENGTH),
                           number_at(reported, SK_RANGE_ROWS), number_at(reported, SK_RANGE_BYTES), packed};
    json_array_foreach (json_array_get(reported, SK_RANGE_BOUNDS), column, entry) {
        if (json_array_size(entry) < 3)
            continue;
        sk_column_bounds bounds = {(uint32_t)column,
                                   !json_is_false(json_array_get(entry, 2)),
                                   (int64_t)number_at(entry, 0),
                                   (int64_t)number_at(entry, 1),
                                   (uint32_t)number_at(entry, 3),
                                   json_is_integer(json_array_get(entry, 0)),
                                   pack_span(packer, entry)};
        if (packed)
            packed[range.bound_count] = bounds;
        range.bound_count++;
    }
    return range;
}

static void destroy_description(void *item) {
    sk_item_release(((sk_description *)item)->shape);
    free(item);
}

static void pack_description(sk_packer *packer, const void *context) {
    const part_model *model = context;
    const json_t *reported = model->shape ? json_object_get(model->part, "ranges") : NULL;
    json_t *folders = json_object_get(model->part, "values");
    sk_description *description = sk_pack(packer, NULL, sizeof *description);
    sk_file_range *ranges = sk_pack(packer, NULL, json_array_size(reported) * sizeof *ranges);
    sk_partition_value *values = sk_pack(packer, NULL, json_object_size(folders) * sizeof *values);
    sk_description packed = {
        {1, NULL, destroy_description}, .shape = model->shape, .ranges = ranges, .values = values};
    for (; packed.range_count < json_array_size(reported); packed.range_count++) {
        sk_file_range range = pack_range(packer, json_array_get(reported, packed.range_count));
        if (description)
            ranges[packed.range_count] = range;
    }
    const char *column;
    const json_t *text;
    json_object_foreach (folders, column, text) {
        sk_partition_value value = {sk_pack_text(packer, column),
                                    sk_pack_text(packer, json_string_value(text))};
        if (description)
            values[packed.value_count++] = value;
    }
    packed.problem = sk_pack_text(packer, sk_member_text(model->part, "problem"));
    packed.lake = model->shape && strcmp(sk_member_text(model->part, "source"), SK_LAKE_SOURCE) == 0;
    packed.transient = sk_member_flag(model->part, "transient");
    packed.ignored = sk_member_flag(model->part, "ignored");
    packed.bucketed = json_is_integer(json_object_get(model->part, "bucket"));
    packed.bucket = (uint32_t)sk_member_count(model->part, "bucket");
    packed.label = sk_pack_text(packer, sk_member_text(model->part, "label"));
    packed.opaque = sk_pack_text(packer, model->opaque);
    if (description)
        *description = packed;
}

const sk_description *sk_description_parse(const json_t *part, sk_map *shapes, sk_error *error) {
    bool readable = !sk_member_text(part, "problem") && !sk_member_flag(part, "ignored");
    const sk_shared_shape *shape = readable ? find_shape(part, shapes) : NULL;
    if (readable && (!shape || !sk_member_text(part, "source"))) {
        sk_fail(error, SK_STATE_PROTOCOL, "the description of a file lacks its format or its columns");
        return NULL;
    }
    json_t *rest = json_copy((json_t *)part);
    for (size_t i = 0; i < SK_COUNT(known_members); i++)
        json_object_del(rest, known_members[i]);
    char *opaque = json_dumps(rest, JSON_COMPACT);
    const sk_description *description =
        sk_pack_block(pack_description, &(part_model){part, sk_item_retain(shape), opaque});
    free(opaque);
    json_decref(rest);
    return description;
}

static json_t *print_range(const sk_file_range *range) {
    json_t *printed = json_pack("[IIII]", (json_int_t)range->first, (json_int_t)range->length,
                                (json_int_t)range->rows, (json_int_t)range->bytes);
    json_t *columns = json_array();
    for (const sk_column_bounds *bounds = range->bounds; bounds != range->bounds + range->bound_count;
         bounds++) {
        while (json_array_size(columns) < bounds->column)
            json_array_append_new(columns, json_null());
        json_t *entry = bounds->known  ? json_pack("[IIb]", (json_int_t)bounds->least,
                                                   (json_int_t)bounds->greatest, bounds->has_nulls)
                        : bounds->span ? json_pack("[ssb]", bounds->span, strchr(bounds->span, '\0') + 1,
                                                   bounds->has_nulls)
                                       : json_pack("[nnb]", bounds->has_nulls);
        if (bounds->distinct > 0)
            json_array_append_new(entry, json_integer(bounds->distinct));
        json_array_append_new(columns, entry);
    }
    json_array_append_new(printed, columns);
    return printed;
}

json_t *sk_description_print(const sk_description *description) {
    json_t *part = json_loads(description->opaque, 0, NULL);
    json_t *ranges = json_array();
    for (size_t i = 0; i < description->range_count; i++)
        json_array_append_new(ranges, print_range(&description->ranges[i]));
    json_object_update_new(
        part, json_pack("{ss* so* ss* ss* so}", "problem", description->problem, "transient",
                        description->transient ? json_true() : NULL, "label", description->label, "shape",
                        description->shape ? description->shape->item.key : NULL, "ranges", ranges));
    return part;
}

bool sk_descriptions_agree(const sk_description *a, const sk_description *b) {
    return a->shape && b->shape && strcmp(a->shape->item.key, b->shape->item.key) == 0 &&
           strcmp(a->opaque, b->opaque) == 0;
}

bool sk_descriptions_equal(const sk_description *a, const sk_description *b) {
    if (a == b || !a || !b)
        return a == b;
    json_t *parts[] = {sk_description_print(a), sk_description_print(b)};
    bool equal = json_equal(parts[0], parts[1]);
    json_decref(parts[0]);
    json_decref(parts[1]);
    return equal;
}
