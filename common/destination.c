#include "skein/write.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static json_t *encode_numbers(sk_numbers numbers) {
    json_t *array = json_array();
    SK_EACH (number, numbers)
        json_array_append_new(array, json_integer(*number));
    return array;
}

const char *sk_destination_encode(sk_arena *arena, const sk_destination *destination) {
    json_t *names = json_array();
    SK_EACH (name, destination->required_names)
        json_array_append_new(names, json_string(*name));
    json_t *json = json_pack("{ss si so so si so so so ss* ss*}", "folder", destination->folder, "purpose",
                             (int)destination->purpose, "partition", encode_numbers(destination->partition),
                             "bucket", encode_numbers(destination->bucket), "buckets",
                             (int)destination->buckets, "sort", encode_numbers(destination->sort), "required",
                             encode_numbers(destination->required), "required_names", names, "compression",
                             destination->compression, "iceberg", destination->iceberg);
    json_object_set_new(json, "copies", json_integer(destination->copies));
    json_object_set_new(json, "limits", json_array());
    SK_EACH (limit, destination->limits)
        json_array_append_new(
            json_object_get(json, "limits"),
            json_pack("[iibs]", (int)limit->column, (int)limit->length, limit->padded, limit->message));
    char *dumped = json_dumps(json, JSON_COMPACT);
    const char *text = sk_arena_text(arena, dumped);
    free(dumped);
    json_decref(json);
    return text;
}

static bool decode_positions(sk_arena *arena, const json_t *array, size_t columns, sk_numbers *positions) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_int_t position = json_integer_value(json_array_get(array, i));
        if (position < 0 || (size_t)position >= columns)
            return false;
        SK_PUSH(arena, *positions, (uint32_t)position);
    }
    return true;
}

static const char *copy_string(sk_arena *arena, const json_t *string) {
    return sk_arena_text(arena, json_string_value(string));
}

static bool decode_limits(sk_arena *arena, const json_t *array, sk_destination *destination) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        int column, length, padded;
        const char *message;
        if (json_unpack(json_array_get(array, i), "[iibs]", &column, &length, &padded, &message) != 0)
            return false;
        SK_PUSH(arena, destination->limits,
                (sk_length_limit){(uint32_t)column, (uint32_t)length, padded, sk_arena_text(arena, message)});
    }
    return true;
}

bool sk_destination_decode(sk_arena *arena, const char *text, size_t columns, sk_destination *destination,
                           sk_error *error) {
    json_t *json = text != NULL ? json_loads(text, 0, NULL) : NULL;
    const json_t *names = json_object_get(json, "required_names");
    *destination = (sk_destination){
        .folder = copy_string(arena, json_object_get(json, "folder")),
        .purpose = (sk_file_purpose)json_integer_value(json_object_get(json, "purpose")),
        .buckets = (uint32_t)json_integer_value(json_object_get(json, "buckets")),
        .copies = (uint32_t)json_integer_value(json_object_get(json, "copies")),
        .compression = copy_string(arena, json_object_get(json, "compression")),
        .iceberg = copy_string(arena, json_object_get(json, "iceberg")),
    };
    for (size_t i = 0; json_is_string(json_array_get(names, i)); i++)
        SK_PUSH(arena, destination->required_names, copy_string(arena, json_array_get(names, i)));
    bool valid =
        destination->folder != NULL &&
        decode_positions(arena, json_object_get(json, "partition"), columns, &destination->partition) &&
        decode_positions(arena, json_object_get(json, "bucket"), columns, &destination->bucket) &&
        decode_positions(arena, json_object_get(json, "sort"), columns, &destination->sort) &&
        decode_positions(arena, json_object_get(json, "required"), columns, &destination->required) &&
        decode_limits(arena, json_object_get(json, "limits"), destination) &&
        destination->required.count == destination->required_names.count &&
        (destination->bucket.count > 0) == (destination->buckets > 0);
    json_decref(json);
    return valid || sk_fail(error, SK_STATE_PROTOCOL, "a task's destination is malformed");
}

bool sk_type_can_divide(const sk_type *type) {
    sk_type_kind kind = type->kind;
    return sk_kind_is_integer(kind) || kind == SK_KIND_BOOLEAN || kind == SK_KIND_VARCHAR ||
           kind == SK_KIND_UUID || kind == SK_KIND_DATE || kind == SK_KIND_TIMESTAMP || kind == SK_KIND_ENUM;
}

int64_t sk_file_key(const char *name) {
    return (int64_t)(XXH3_64bits(name, strlen(name)) >> 1);
}
