#include "worker/source/text/input.h"

#include "worker/source/object/stand_in.h"

#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    BUFFER_SIZE = SK_INPUT_ROOM / 4, /* a byte may become four of UTF-8 */
    GZIP_WRAPPER = 16,
};

struct sk_input {
    int descriptor;
    off_t offset;
    z_stream gzip; /* its input is the buffer's for zstd too */
    ZSTD_DStream *zstd;
    bool in_frame;
    const char *encoding;
    iconv_t converter;
    size_t held; /* bytes at the start of `raw` that await conversion */
    char raw[BUFFER_SIZE];
    Bytef packed[BUFFER_SIZE];
};

static ssize_t read_file(sk_input *input, void *bytes, size_t size, sk_error *error) {
    ssize_t count = sk_read_at(input->descriptor, bytes, size, input->offset);
    input->offset += SK_MAX(count, 0);
    return count >= 0 || sk_fail_system(error, "it cannot be read") ? count : -1;
}

static bool decompress(sk_input *input, ZSTD_outBuffer *output) {
    z_stream *stream = &input->gzip;
    if (input->zstd) {
        ZSTD_inBuffer packed = {stream->next_in, stream->avail_in, 0};
        size_t status = ZSTD_decompressStream(input->zstd, output, &packed);
        stream->next_in += packed.pos;
        stream->avail_in -= (uInt)packed.pos;
        input->in_frame = status != 0;
        return !ZSTD_isError(status);
    }
    stream->next_out = output->dst;
    stream->avail_out = (uInt)output->size;
    int status = inflate(stream, Z_NO_FLUSH);
    output->pos = output->size - stream->avail_out;
    input->in_frame = status != Z_STREAM_END;
    return status == Z_OK || (status == Z_STREAM_END && inflateReset(stream) == Z_OK);
}

static ssize_t unpack(sk_input *input, char *bytes, size_t size, sk_error *error) {
    if (!input->zstd && !input->gzip.state)
        return read_file(input, bytes, size, error);
    ZSTD_outBuffer output = {bytes, size, 0};
    for (ssize_t count = 1; output.pos == 0;) {
        if (input->gzip.avail_in == 0) {
            count = read_file(input, input->gzip.next_in = input->packed, BUFFER_SIZE, error);
            if (count < 0 || (count == 0 && !input->in_frame))
                return count;
            input->gzip.avail_in = (uInt)count;
        }
        for (; !input->in_frame && input->gzip.avail_in > 0 && !*input->gzip.next_in; input->gzip.avail_in--)
            input->gzip.next_in++; /* padding, as on a tape */
        if ((input->gzip.avail_in > 0 || input->in_frame) &&
            (!decompress(input, &output) || (count == 0 && output.pos == 0))) {
            sk_fail(error, SK_STATE_DATA, "its %s data is damaged or cut short",
                    input->zstd ? "zstd" : "gzip");
            return -1;
        }
    }
    return (ssize_t)output.pos;
}

ssize_t sk_input_read(sk_input *input, char *text, size_t size, sk_error *error) {
    if (!input->encoding && input->held == 0)
        return unpack(input, text, size, error);
    ssize_t added = unpack(input, input->raw + input->held, BUFFER_SIZE - input->held, error);
    if (added < 0)
        return -1;
    char *rest = input->raw;
    char *end = text;
    input->held += (size_t)added;
    if (input->encoding) {
        iconv(input->converter, &rest, &input->held, &end, &size);
        memmove(input->raw, rest, input->held);
    } else {
        end = mempcpy(text, input->raw, input->held);
        input->held = 0;
    }
    if ((end > text && input->held < MB_LEN_MAX) || input->held == 0)
        return end - text;
    sk_fail(error, SK_STATE_DATA,
            "it is not valid %s; save it as UTF-8, or set \"encoding\" for the table in _options.json",
            input->encoding);
    return -1;
}

/* Text in UTF-16 or UTF-32 begins with a mark, or with ASCII characters that hold zero bytes. */
static const char *encoding_shown(const char *start, const char *otherwise) {
    if (memcmp(start, "\xff\xfe\0\0", 4) == 0 || memcmp(start, "\0\0\xfe\xff", 4) == 0)
        return "UTF-32";
    if (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1] && start[2] && !start[3]))
        return "UTF-16LE";
    if (memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1] && !start[2] && start[3]))
        return "UTF-16BE";
    return memcmp(start, "\xef\xbb\xbf", 3) == 0 ? NULL : otherwise;
}

static bool begin(sk_input *input, const char *encoding, sk_error *error) {
    sk_read_at(input->descriptor, input->raw, 4, 0);
    if (memcmp(input->raw, "\x28\xb5\x2f\xfd", 4) == 0)
        input->zstd = ZSTD_createDStream();
    else if (memcmp(input->raw, "\x1f\x8b", 2) == 0 &&
             inflateInit2(&input->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        return sk_fail(error, SK_STATE_RESOURCES, "there is no memory to decompress it");
    ssize_t count = unpack(input, memset(input->raw, ' ', 4), 4, error);
    input->held = (size_t)SK_MAX(count, 0);
    encoding = encoding_shown(input->raw, encoding);
    if (encoding && (intptr_t)(input->converter = iconv_open("UTF-8", encoding)) == -1)
        return sk_fail(error, SK_STATE_DATA, "this system does not know the encoding \"%s\"", encoding);
    input->encoding = encoding;
    return count >= 0;
}

sk_input *sk_input_open(const char *path, const char *encoding, uint64_t offset, sk_error *error) {
    sk_input *input = sk_allocate(sizeof *input);
    input->offset = (off_t)offset;
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0 ? sk_fail_system(error, "it cannot be opened")
                              : offset > 0 || begin(input, encoding, error))
        return input;
    sk_input_close(input);
    return NULL;
}

bool sk_input_is_plain(const sk_input *input) {
    return !input->zstd && !input->gzip.state && !input->encoding;
}

void sk_input_close(sk_input *input) {
    if (!input)
        return;
    if (input->encoding)
        iconv_close(input->converter);
    ZSTD_freeDStream(input->zstd);
    inflateEnd(&input->gzip);
    close(input->descriptor);
    free(input);
}
