#include "common/lake/avro/codec.h"

#include "skein/wire.h"

#include <snappy-c.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum {
    STEP = 64 << 10,
    CHECKSUM_BYTES = 4
};

static bool copy_plain(sk_bytes input, size_t limit, sk_buffer *output) {
    sk_buffer_add(output, input.data, input.size);
    return output->size <= limit;
}

static bool inflate_all(sk_bytes input, int window_bits, size_t limit, sk_buffer *output) {
    z_stream stream = {.next_in = (Bytef *)input.data, .avail_in = (uInt)input.size};
    int status = inflateInit2(&stream, window_bits);
    while (status == Z_OK && output->size <= limit) {
        stream.next_out = (Bytef *)sk_buffer_reserve(output, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_FINISH);
        output->size += STEP - stream.avail_out;
        if (status == Z_BUF_ERROR && stream.avail_out == 0)
            status = Z_OK;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool read_deflate(sk_bytes input, size_t limit, sk_buffer *output) {
    return inflate_all(input, -MAX_WBITS, limit, output);
}

bool sk_gunzip(sk_bytes input, size_t limit, sk_buffer *output) {
    return inflate_all(input, MAX_WBITS + 16, limit, output);
}

static bool read_snappy(sk_bytes input, size_t limit, sk_buffer *output) {
    if (input.size < CHECKSUM_BYTES)
        return false;
    const char *packed = (const char *)input.data;
    size_t packed_size = input.size - CHECKSUM_BYTES, size;
    if (snappy_validate_compressed_buffer(packed, packed_size) != SNAPPY_OK ||
        snappy_uncompressed_length(packed, packed_size, &size) != SNAPPY_OK || output->size + size > limit)
        return false;
    char *plain = sk_buffer_reserve(output, size);
    if (snappy_uncompress(packed, packed_size, plain, &size) != SNAPPY_OK)
        return false;
    output->size += size;
    return crc32_z(0, (const Bytef *)plain, size) ==
           (uint32_t)sk_wire_load(input.data + packed_size, CHECKSUM_BYTES);
}

static bool read_zstandard(sk_bytes input, size_t limit, sk_buffer *output) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {input.data, input.size};
    bool finished = false, stuck = context == NULL;
    while (!finished && !stuck && output->size <= limit) {
        ZSTD_outBuffer out = {sk_buffer_reserve(output, STEP), STEP};
        size_t wanted = ZSTD_decompressStream(context, &out, &in);
        output->size += out.pos;
        finished = wanted == 0 && in.pos == in.size;
        stuck = ZSTD_isError(wanted) || (in.pos == in.size && out.pos < out.size);
    }
    ZSTD_freeDCtx(context);
    return finished;
}

sk_decompressor sk_avro_codec(const char *name) {
    static const struct {
        const char *name;
        sk_decompressor decompress;
    } codecs[] = {{"null", copy_plain},
                  {"deflate", read_deflate},
                  {"snappy", read_snappy},
                  {"zstandard", read_zstandard}};
    for (size_t i = 0; i < SK_COUNT(codecs); i++)
        if (strcmp(codecs[i].name, name) == 0)
            return codecs[i].decompress;
    return NULL;
}
