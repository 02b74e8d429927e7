#include "worker/source/text/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    BLOCK_SIZE = 1 << 16
};

/* UTF-32's marks begin like UTF-16's, so they come first. */
static const struct {
    const char *bytes;
    size_t size;
    const char *encoding;
} marks[] = {
    {"\xef\xbb\xbf", 3, NULL},   {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
    {"\xff\xfe", 2, "UTF-16LE"}, {"\xfe\xff", 2, "UTF-16BE"},
};

typedef struct {
    unsigned pending; /* bytes that the current character still needs */
    uint8_t least;    /* the range of the next of them */
    uint8_t greatest;
    uint64_t wide; /* characters of several bytes */
    uint64_t invalid;
    bool has_zero;
} utf8_check;

static void check_utf8(utf8_check *check, const uint8_t *bytes, size_t size) {
    check->has_zero |= memchr(bytes, 0, size) != NULL;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[i];
        if (check->pending) {
            bool fits = byte >= check->least && byte <= check->greatest;
            check->pending = fits ? check->pending - 1 : 0;
            check->invalid += !fits;
            check->wide += fits && !check->pending;
            check->least = 0x80;
            check->greatest = 0xbf;
        } else if (byte >= 0xc2 && byte <= 0xf4) {
            check->pending = 1 + (byte >= 0xe0) + (byte >= 0xf0);
            check->least = byte == 0xe0 ? 0xa0 : byte == 0xf0 ? 0x90 : 0x80;
            check->greatest = byte == 0xed ? 0x9f : byte == 0xf4 ? 0x8f : 0xbf;
        } else {
            check->invalid += byte >= 0x80;
        }
    }
}

static void recognise_start(const uint8_t *start, size_t size, sk_text_form *form) {
    for (size_t i = 0; i < SK_COUNT(marks); i++) {
        if (size >= marks[i].size && memcmp(start, marks[i].bytes, marks[i].size) == 0) {
            form->encoding = marks[i].encoding;
            form->mark = marks[i].size;
            return;
        }
    }
    if (size >= 4 && start[0] && !start[1] && start[2] && !start[3])
        form->encoding = "UTF-16LE";
    else if (size >= 4 && !start[0] && start[1] && !start[2] && start[3])
        form->encoding = "UTF-16BE";
}

/* zlib gives what it has of a file that is cut short, and reports that only afterwards. */
static int read_block(gzFile file, void *block, size_t size, int *status) {
    int count = gzread(file, block, (unsigned)size);
    gzerror(file, status);
    return *status == Z_OK ? count : -1;
}

static bool judge_encoding(const utf8_check *check, sk_text_form *form, sk_error *error) {
    if (form->encoding)
        return true;
    if (check->has_zero)
        return sk_fail(error, SK_STATE_DATA, "it is not text: it holds zero bytes");
    if (!check->invalid && !check->pending)
        return true;
    /* Single-byte text almost never forms a UTF-8 character by chance. */
    if (form->mark || check->wide * 100 > check->invalid)
        return sk_fail(error, SK_STATE_DATA,
                       "only part of it is valid UTF-8; save it as UTF-8, or set \"encoding\" for the table "
                       "in " SK_OPTIONS_FILE);
    form->encoding = "WINDOWS-1252";
    return true;
}

bool sk_text_inspect(const sk_data_file *file, sk_text_form *form, sk_error *error) {
    gzFile input = gzopen(file->path, "rbe");
    if (!input)
        return sk_fail_system(error, "it cannot be opened");
    *form = (sk_text_form){.encoding = sk_member_text(file->options, "encoding"), .gzip = !gzdirect(input)};
    uint8_t *block = sk_arena_allocate(file->arena, BLOCK_SIZE);
    utf8_check check = {0};
    int status = Z_OK;
    int size = read_block(input, block, BLOCK_SIZE, &status);
    recognise_start(block, (size_t)SK_MAX(size, 0), form);
    for (; size > 0 && !*file->stopping; size = read_block(input, block, BLOCK_SIZE, &status))
        check_utf8(&check, block, (size_t)size);
    if (status == Z_ERRNO)
        sk_fail_system(error, "it cannot be read");
    else if (size != 0)
        sk_fail(error, SK_STATE_DATA, "its gzip data is damaged or cut short");
    gzclose(input);
    return size == 0 && judge_encoding(&check, form, error);
}

typedef struct {
    gzFile input;
    bool converts;
    iconv_t converter;
    const atomic_bool *stopping;
    size_t held; /* bytes at the start of `block` that await conversion */
    char block[BLOCK_SIZE];
} decoder;

static ssize_t decode(void *cookie, char *output, size_t size) {
    decoder *self = cookie;
    int status;
    if (*self->stopping)
        return -1;
    if (!self->converts)
        return read_block(self->input, output, size, &status);

    int added = read_block(self->input, self->block + self->held, BLOCK_SIZE - self->held, &status);
    if (added < 0)
        return -1;
    char *input = self->block;
    size_t room = size;
    self->held += (size_t)added;
    iconv(self->converter, &input, &self->held, &output, &room);
    memmove(self->block, input, self->held);
    return room == size && self->held > 0 ? -1 : (ssize_t)(size - room);
}

static int close_decoder(void *cookie) {
    decoder *self = cookie;
    if (self->converts)
        iconv_close(self->converter);
    if (self->input)
        gzclose(self->input);
    free(self);
    return 0;
}

FILE *sk_text_open(const sk_data_file *file, const sk_text_form *form, sk_error *error) {
    decoder *self = sk_allocate(sizeof *self);
    self->stopping = file->stopping;
    if (form->encoding) {
        self->converter = iconv_open("UTF-8", form->encoding);
        self->converts = (intptr_t)self->converter != -1;
    }
    FILE *text = NULL;
    if (form->encoding && !self->converts) {
        sk_fail(error, SK_STATE_DATA, "this system does not know the encoding \"%s\"", form->encoding);
    } else {
        self->input = gzopen(file->path, "rbe");
        if (self->input && gzread(self->input, self->block, (unsigned)form->mark) >= 0)
            text = fopencookie(self, "r", (cookie_io_functions_t){.read = decode, .close = close_decoder});
        if (!text)
            sk_fail_system(error, "it cannot be opened");
    }
    if (!text)
        close_decoder(self);
    return text;
}

bool sk_text_close(FILE *text, const sk_text_form *form, sk_error *error) {
    bool failed = ferror(text);
    fclose(text);
    return !failed || sk_fail(error, SK_STATE_DATA,
                              "it is not valid %s; save it as UTF-8, or set \"encoding\" for the table "
                              "in " SK_OPTIONS_FILE,
                              form->encoding ? form->encoding : "UTF-8");
}

FILE *sk_copy_create(const sk_data_file *file, sk_error *error) {
    FILE *copy = fopen(file->copy, "we");
    if (!copy)
        sk_fail_system(error, "a clean copy cannot be made in the spill folder");
    return copy;
}

bool sk_copy_close(FILE *copy, sk_error *error) {
    bool failed = ferror(copy);
    return (fclose(copy) == 0 && !failed) ||
           sk_fail_system(error, "a clean copy cannot be written to the spill folder");
}
