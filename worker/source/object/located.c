#include "worker/source/object/located.h"

#include <string.h>

void sk_part_set_object(json_t *part, const sk_object *object) {
    json_object_set_new(
        part, "object",
        json_pack("{ss sI ss*}", "url", object->url, "size", (json_int_t)object->size, "etag", object->etag));
}

bool sk_is_object_part(const json_t *part) {
    return sk_member_text(json_object_get(part, "object"), "url") != NULL;
}

/* A text file's ranges count its pieces, each of which is [offset, rows]. */
static uint64_t piece_offset(const json_t *locator, uint64_t piece, uint64_t past_the_last) {
    const json_t *found =
        json_array_get(json_object_get(json_object_get(locator, "detail"), "pieces"), piece);
    return found ? (uint64_t)json_integer_value(json_array_get(found, 0)) : past_the_last;
}

const char *sk_lease_part(sk_lease *lease, const json_t *locator, const sk_relation *read, sk_error *error) {
    const json_t *where = json_object_get(locator, "object");
    sk_object object = {sk_member_text(where, "url"), sk_member_count(where, "size"),
                        sk_member_text(where, "etag")};
    bool is_parquet = strcmp(sk_member_text(locator, "source"), "parquet") == 0;
    sk_arena *arena = sk_arena_create();
    sk_needs needs = {0};
    SK_EACH (column, read->columns)
        SK_PUSH(arena, needs.columns, column->name);
    SK_EACH (range, read->ranges) {
        if (is_parquet)
            SK_PUSH(arena, needs.rows, (sk_row_range){range->first, range->length});
        else
            SK_PUSH(arena, needs.bytes,
                    (sk_extent){piece_offset(locator, range->first, object.size),
                                piece_offset(locator, range->first + range->length, object.size)});
    }
    const char *path = (is_parquet ? sk_lease_parquet : sk_lease_text)(lease, &object, &needs, error);
    sk_arena_destroy(arena);
    return path;
}
