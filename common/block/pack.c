#include "skein/block.h"

#include <lz4.h>
#include <string.h>
#include <xxhash.h>

/* The most by which LZ4 can shrink anything. */
enum {
    GREATEST_RATIO = 255
};

bool sk_block_inspect(sk_bytes bytes, sk_block_header *header, sk_error *error) {
    if (bytes.size < sizeof *header)
        return sk_fail(error, SK_STATE_CORRUPT, "a block is cut short");
    memcpy(header, bytes.data, sizeof *header);
    if (header->format != SK_BLOCK_PLAIN && header->format != SK_BLOCK_PACKED)
        return sk_fail(error, SK_STATE_CORRUPT, "a block has the unknown format %08x", header->format);
    if (header->rows == 0 || header->rows > SK_BLOCK_ROWS || header->size < sizeof *header ||
        header->plain_size > SK_BLOCK_GREATEST_SIZE || header->plain_size / GREATEST_RATIO > header->size)
        return sk_fail(error, SK_STATE_CORRUPT, "a block's header is damaged");
    return true;
}

static uint64_t checksum(const void *body, const sk_block_header *header) {
    return XXH3_64bits_withSeed(body, header->size - sizeof *header, header->rows);
}

void sk_block_pack(sk_bytes plain, sk_buffer *packed) {
    sk_block_header header;
    memcpy(&header, plain.data, sizeof header);
    int room = LZ4_compressBound((int)plain.size);
    packed->size = 0;
    char *body = sk_buffer_reserve(packed, sizeof header + room) + sizeof header;
    packed->size =
        sizeof header + LZ4_compress_default((const char *)plain.data, body, (int)plain.size, room);
    header.format = SK_BLOCK_PACKED;
    header.size = (uint32_t)packed->size;
    header.check = checksum(body, &header);
    memcpy(packed->data, &header, sizeof header);
}

bool sk_block_unpack(sk_bytes packed, sk_buffer *plain, sk_error *error) {
    sk_block_header header;
    if (!sk_block_inspect(packed, &header, error))
        return false;
    const char *body = (const char *)packed.data + sizeof header;
    if (header.format != SK_BLOCK_PACKED || header.size != packed.size ||
        header.check != checksum(body, &header))
        return sk_fail(error, SK_STATE_CORRUPT, "a compressed block does not match its checksum");
    plain->size = 0;
    int size = (int)header.plain_size;
    if (LZ4_decompress_safe(body, sk_buffer_reserve(plain, size), (int)(header.size - sizeof header), size) !=
        size)
        return sk_fail(error, SK_STATE_CORRUPT, "a compressed block is damaged");
    plain->size = size;
    return true;
}
