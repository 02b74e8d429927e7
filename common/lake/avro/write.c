#include "common/lake/avro/avro.h"

#include "skein/object.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

void sk_avro_add_long(sk_buffer *out, int64_t value) {
    uint64_t bits = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    do {
        uint8_t byte = (bits & 0x7f) | (bits > 0x7f ? 0x80 : 0);
        sk_buffer_add(out, &byte, 1);
    } while ((bits >>= 7) != 0);
}

void sk_avro_add_bytes(sk_buffer *out, sk_bytes bytes) {
    sk_avro_add_long(out, (int64_t)bytes.size);
    sk_buffer_add(out, bytes.data, bytes.size);
}

void sk_avro_add_text(sk_buffer *out, const char *text) {
    sk_avro_add_bytes(out, (sk_bytes){(const uint8_t *)text, strlen(text)});
}

static void add_file(sk_buffer *out, json_t *properties, const sk_buffer *records, size_t count) {
    sk_buffer_add_text(out, SK_AVRO_MAGIC);
    /* That is the default, but pyiceberg takes another. */
    json_object_set_new(properties, "avro.codec", json_string("null"));
    sk_avro_add_long(out, (int64_t)json_object_size(properties));
    const char *key;
    json_t *value;
    json_object_foreach (properties, key, value) {
        char *dumped = json_is_string(value) ? NULL : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        sk_avro_add_text(out, key);
        sk_avro_add_text(out, dumped ?: json_string_value(value));
        free(dumped);
    }
    sk_avro_add_long(out, 0);
    /* The marker only has to be absent from the records. */
    XXH128_hash_t sync = XXH3_128bits(records->data, records->size);
    sk_buffer_add(out, &sync, SK_AVRO_SYNC_BYTES);
    sk_avro_add_long(out, (int64_t)count);
    sk_avro_add_bytes(out, (sk_bytes){(const uint8_t *)records->data, records->size});
    sk_buffer_add(out, &sync, SK_AVRO_SYNC_BYTES);
}

bool sk_avro_write(const char *url, json_t *properties, const sk_buffer *records, size_t count, size_t *size,
                   sk_error *error) {
    sk_buffer file = {0};
    add_file(&file, properties, records, count);
    *size = file.size;
    bool ok =
        sk_object_write(url, (sk_bytes){(const uint8_t *)file.data, file.size}, SK_OBJECT_REPLACE, error);
    sk_buffer_free(&file);
    return ok;
}
