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

static ssize_t read_file(sk_input *self, void *bytes, size_t size, sk_error *error) {
    ssize_t count = sk_read_at(self->descriptor, bytes, size, self->offset);
    self->offset += SK_MAX(count, 0);
    return count >= 0 || sk_fail_system(error, "it cannot be read") ? count : -1;
}

static bool decompress(sk_input *self, ZSTD_outBuffer *output) {
    z_stream *stream = &self->gzip;
    if (self->zstd) {
        ZSTD_inBuffer input = {stream->next_in, stream->avail_in, 0};
        size_t status = ZSTD_decompressStream(self->zstd, output, &input);
        stream->next_in += input.pos;
        stream->avail_in -= (uInt)input.pos;
        self->in_frame = status != 0;
        return !ZSTD_isError(status);
    }
    stream->next_out = output->dst;
    stream->avail_out = (uInt)output->size;
    int status = inflate(stream, Z_NO_FLUSH);
    output->pos = output->size - stream->avail_out;
    self->in_frame = status != Z_STREAM_END;
    return status == Z_OK || (status == Z_STREAM_END && inflateReset(stream) == Z_OK);
}

static ssize_t unpack(sk_input *self, char *bytes, size_t size, sk_error *error) {
    if (!self->zstd && !self->gzip.state)
        return read_file(self, bytes, size, error);
    ZSTD_outBuffer output = {bytes, size, 0};
    for (ssize_t count = 1; output.pos == 0;) {
        if (self->gzip.avail_in == 0) {
            count = read_file(self, self->gzip.next_in = self->packed, BUFFER_SIZE, error);
            if (count < 0 || (count == 0 && !self->in_frame))
                return count;
            self->gzip.avail_in = (uInt)count;
        }
        for (; !self->in_frame && self->gzip.avail_in > 0 && !*self->gzip.next_in; self->gzip.avail_in--)
            self->gzip.next_in++; /* padding, as on a tape */
        if ((self->gzip.avail_in > 0 || self->in_frame) &&
            (!decompress(self, &output) || (count == 0 && output.pos == 0))) {
            sk_fail(error, SK_STATE_DATA, "its %s data is damaged or cut short",
                    self->zstd ? "zstd" : "gzip");
            return -1;
        }
    }
    return (ssize_t)output.pos;
}

ssize_t sk_input_read(sk_input *self, char *text, size_t size, sk_error *error) {
    if (!self->encoding && self->held == 0)
        return unpack(self, text, size, error);
    ssize_t added = unpack(self, self->raw + self->held, BUFFER_SIZE - self->held, error);
    if (added < 0)
        return -1;
    char *rest = self->raw;
    char *end = text;
    self->held += (size_t)added;
    if (self->encoding) {
        iconv(self->converter, &rest, &self->held, &end, &size);
        memmove(self->raw, rest, self->held);
    } else {
        end = mempcpy(text, self->raw, self->held);
        self->held = 0;
    }
    if ((end > text && self->held < MB_LEN_MAX) || self->held == 0)
        return end - text;
    sk_fail(error, SK_STATE_DATA,
            "it is not valid %s; save it as UTF-8, or set \"encoding\" for the table in _options.json",
            self->encoding);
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

static bool begin(sk_input *self, const char *encoding, sk_error *error) {
    sk_read_at(self->descriptor, self->raw, 4, 0);
    if (memcmp(self->raw, "\x28\xb5\x2f\xfd", 4) == 0)
        self->zstd = ZSTD_createDStream();
    else if (memcmp(self->raw, "\x1f\x8b", 2) == 0 &&
             inflateInit2(&self->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        return sk_fail(error, SK_STATE_RESOURCES, "there is no memory to decompress it");
    ssize_t count = unpack(self, memset(self->raw, ' ', 4), 4, error);
    self->held = (size_t)SK_MAX(count, 0);
    encoding = encoding_shown(self->raw, encoding);
    if (encoding && (intptr_t)(self->converter = iconv_open("UTF-8", encoding)) == -1)
        return sk_fail(error, SK_STATE_DATA, "this system does not know the encoding \"%s\"", encoding);
    self->encoding = encoding;
    return count >= 0;
}

sk_input *sk_input_open(const char *path, const char *encoding, uint64_t offset, sk_error *error) {
    sk_input *self = sk_allocate(sizeof *self);
    self->offset = (off_t)offset;
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (self->descriptor < 0 ? sk_fail_system(error, "it cannot be opened")
                             : offset > 0 || begin(self, encoding, error))
        return self;
    sk_input_close(self);
    return NULL;
}

bool sk_input_is_plain(const sk_input *self) {
    return !self->zstd && !self->gzip.state && !self->encoding;
}

void sk_input_close(sk_input *self) {
    if (!self)
        return;
    if (self->encoding)
        iconv_close(self->converter);
    ZSTD_freeDStream(self->zstd);
    inflateEnd(&self->gzip);
    close(self->descriptor);
    free(self);
}
