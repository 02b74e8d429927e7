#include "worker/source/lake/vector.h"

#include "skein/lake.h"
#include "skein/wire.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MAGIC = 1681511377
};

/* Little-endian. A 32-bit Roaring bitmap follows for each value of the positions' upper halves. */
typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint64_t bitmaps;
    uint32_t first_upper_half;
} vector_header;

static roaring_bitmap_t *fail_damaged(const char *how, sk_error *error) {
    sk_fail(error, SK_STATE_CORRUPT, "its deletion vector is damaged: %s", how);
    return NULL;
}

static roaring_bitmap_t *read_bitmap(sk_bytes bytes, uint64_t rows, sk_error *error) {
    vector_header header = {0};
    memcpy(&header, bytes.data, SK_MIN(bytes.size, sizeof header));
    if (header.magic != MAGIC)
        return fail_damaged("it has the wrong magic number", error);
    if (header.bitmaps > 1 || (header.bitmaps == 1 && header.first_upper_half != 0)) {
        sk_fail(error, SK_STATE_LIMIT, "deletes in a file of more than %" PRIu32 " rows are not supported",
                UINT32_MAX);
        return NULL;
    }
    roaring_bitmap_t *positions = NULL;
    if (header.bitmaps == 0)
        positions = roaring_bitmap_create();
    else if (bytes.size > sizeof header)
        positions = roaring_bitmap_portable_deserialize_safe((const char *)bytes.data + sizeof header,
                                                             bytes.size - sizeof header);
    if (!positions)
        return fail_damaged("it is no Roaring bitmap", error);
    if (roaring_bitmap_get_cardinality(positions) == rows)
        return positions;
    roaring_bitmap_free(positions);
    return fail_damaged("it does not have as many rows as the table says", error);
}

roaring_bitmap_t *sk_vector_from_frame(sk_bytes frame, uint64_t rows, sk_error *error) {
    if (frame.size < SK_VECTOR_FRAME_BYTES ||
        (uint32_t)sk_wire_load(frame.data, 4) != frame.size - SK_VECTOR_FRAME_BYTES)
        return fail_damaged("it has the wrong length", error);
    sk_bytes bitmap = {frame.data + 4, frame.size - SK_VECTOR_FRAME_BYTES};
    if ((uint32_t)sk_wire_load(bitmap.data + bitmap.size, 4) != crc32_z(0, bitmap.data, bitmap.size))
        return fail_damaged("it has the wrong checksum", error);
    return read_bitmap(bitmap, rows, error);
}

roaring_bitmap_t *sk_vector_from_z85(const char *text, size_t length, uint64_t rows, sk_error *error) {
    size_t letters = strlen(text);
    uint8_t *bytes = sk_allocate(letters);
    roaring_bitmap_t *positions = length <= letters / 5 * 4 && sk_z85_decode(text, letters, bytes)
                                      ? read_bitmap((sk_bytes){bytes, length}, rows, error)
                                      : fail_damaged("it is not Z85", error);
    free(bytes);
    return positions;
}
