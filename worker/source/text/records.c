#include "worker/source/text/records.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <xxhash.h>

enum {
    RECORD_LIMIT = 64 << 20,
    DEPTH_LIMIT = 200,
    BIGINT_DIGITS = 19,
};

/* A record as far as it has been read. One that ends where the text does may go on in what is read next. */
typedef struct {
    char *start;
    char *end;
    unsigned breaks; /* lines that end inside it */
    const char *fault;
    uint64_t outline;
} span;

/* From an opening quote, returns the closing one, or else where the fault is. */
static const char *closing_quote(const sk_records *records, const char *at, unsigned *breaks) {
    const char stops[] = {records->quote, '\n', records->escape, '\0'};
    for (at++; *(at += strcspn(at, stops)); at++) {
        if (*at == '\n')
            ++*breaks;
        else if (*at == records->escape &&
                 (at[1] == records->quote || at[1] == records->escape || (!records->delimiter && at[1])))
            at++;
        else
            break;
    }
    return at;
}

/* Removes the spaces from `first` to the row's end so far, which DuckDB does not always allow around quotes.
 */
static void drop_spaces(span *row, const char *first) {
    if (first < row->end)
        row->start = memmove(row->start + (row->end - first), row->start, (size_t)(first - row->start));
}

static void pass_quoted(const sk_records *records, span *row) {
    row->end += closing_quote(records, row->end, &row->breaks) - row->end;
    if (*row->end != records->quote) {
        row->fault = *row->end ? "has an escape before neither a quote nor another escape"
                               : "has a quote that is never closed";
        return;
    }
    const char *after = ++row->end;
    while (*row->end == ' ' && records->delimiter != ' ')
        row->end++;
    if (strchr((char[]){records->delimiter, '\n', '\r', '\0'}, *row->end))
        drop_spaces(row, *row->end || records->ended ? after : row->end);
    else if (!records->skipping)
        row->fault = "has text after a closing quote (a quote inside a quoted field is written twice)";
}

static void find_row(const sk_records *records, span *row) {
    const char stops[] = {'\n', '\r', records->quote, '\0'};
    while (!row->fault && *(row->end += strcspn(row->end, stops)) == records->quote && records->quote) {
        const char *field = row->end;
        while (field > row->start && field[-1] == ' ' && records->delimiter != ' ')
            field--;
        if (field > row->start && field[-1] != records->delimiter) {
            row->end++; /* as in 5" disk */
        } else {
            drop_spaces(row, field);
            pass_quoted(records, row);
        }
    }
}

const char *sk_next_field(const sk_records *records, const char *at, sk_field_text *field) {
    if (records->quote && *at == records->quote) {
        const char *end = closing_quote(records, at, &(unsigned){0});
        *field = (sk_field_text){at + 1, (size_t)(end - at - 1), true};
        return end + 1;
    }
    *field = (sk_field_text){at, strcspn(at, (char[]){records->delimiter, '\n', '\0'})};
    return at + field->size;
}

/* Two keys may share a bit, so the count errs on the low side. */
static void count_key(sk_records *records, uint64_t path) {
    uint8_t *byte = &records->seen_keys[path / CHAR_BIT % sizeof records->seen_keys];
    records->keys += !(*byte >> path % CHAR_BIT & 1);
    *byte |= (uint8_t)(1 << path % CHAR_BIT);
}

static void pass_object(sk_records *records, span *object) {
    uint64_t paths[DEPTH_LIMIT + 2]; /* at each depth, a hash of the keys that lead there */
    const char *string = object->start;
    size_t depth = paths[0] = 0;
    size_t digits = 0;
    do {
        char *at = object->end;
        if (*at == '"') {
            object->end += closing_quote(records, string = at, &object->breaks) - at;
        } else if (*at == ':') {
            count_key(records,
                      paths[depth] = XXH3_64bits_withSeed(string, (size_t)(at - string), paths[depth - 1]));
            object->outline += paths[depth];
        } else if (*at == '{' || *at == '[') {
            depth++;
            paths[depth] = paths[depth - 1];
        }
        digits = (unsigned)(*at - '0') <= 9 ? digits + 1 : 0;
        if (digits <= 1)
            object->outline = (object->outline ^ (digits ? '9' : (uint8_t)*at)) * 0x9e3779b97f4a7c15;
        else if (digits == BIGINT_DIGITS) /* its type depends on its value, so the outline is made unique */
            object->outline += records->offset + 1;
        depth -= *at == '}' || *at == ']';
        object->breaks += *at == '\n';
    } while (*object->end && *++object->end && depth > 0 && depth <= DEPTH_LIMIT);
    /* Past either limit, DuckDB would take minutes to find the types. */
    object->fault = depth > DEPTH_LIMIT ? "is nested more than 200 levels deep"
                    : records->keys > SK_COLUMN_LIMIT
                        ? "brings the file to more than 10000 different keys, as when ids are used as keys"
                    : depth > 0 ? "has an object that is never closed"
                                : NULL;
}

/* Between objects, each other character is a record of its own, which counts as blank. */
static void find_object(sk_records *records, span *object) {
    object->outline = 1;
    if (*object->start == '{') {
        pass_object(records, object);
        return;
    }
    object->end += strncmp(object->start, "null", 4) == 0 ? 4 : !strchr("\r\n", *object->start);
    if (!strchr(" \t\r\n[],", *object->start) && object->end <= object->start + 1)
        object->fault = "holds a value that is not a JSON object";
}

static void read_more(sk_records *records) {
    sk_buffer *text = &records->text;
    text->size -= records->at;
    memmove(text->data, text->data + records->at, text->size);
    records->at = 0;
    size_t room = SK_MAX(SK_INPUT_ROOM, text->size);
    for (size_t wanted = text->size * 2 + 1; !records->ended && text->size < wanted;) {
        char *added = sk_buffer_reserve(text, room + 1);
        ssize_t count = sk_input_read(records->input, added, room, &records->error);
        records->ended = count <= 0;
        text->size += (size_t)SK_MAX(count, 0);
        if (count > 0 && memchr(added, '\0', (size_t)count))
            sk_fail(&records->error, SK_STATE_DATA, "it is not text: it holds zero bytes");
    }
    text->data[text->size] = '\0';
}

/* Its size. On Windows, a program that writes \r\n to a file in text mode gets \r\r\n. */
static size_t line_ending(const char *at) {
    return strncmp(at, "\r\r\n", 3) == 0 ? 3 : strncmp(at, "\r\n", 2) == 0 ? 2 : *at == '\r' || *at == '\n';
}

static bool take_record(sk_records *records) {
    while (!records->error.kind && !(records->ended && records->at == records->text.size)) {
        char *start = records->text.data + records->at;
        span found = {start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0)};
        found.end = found.start;
        records->delimiter ? find_row(records, &found) : find_object(records, &found);
        bool complete = records->ended || found.end + 4 < records->text.data + records->text.size;
        if (found.end - start > RECORD_LIMIT)
            found.fault = "is longer than 64 MB, perhaps because a quote is never closed";
        if (found.fault && (complete || found.end - start > RECORD_LIMIT))
            return sk_fail(&records->error, SK_STATE_BAD_RECORD, "line %" PRIu64 " %s", records->lines + 1,
                           found.fault);
        size_t ending = line_ending(found.end);
        size_t taken = (size_t)((complete ? found.end + ending : found.start) - start);
        records->at += taken;
        records->offset += taken;
        if (complete) {
            records->record = found.start;
            records->size = (size_t)(found.end - found.start);
            records->line = records->lines + 1;
            records->multiline = found.breaks && !records->skipping ? records->line : records->multiline;
            records->outline = found.outline;
            records->lines += found.breaks + (ending > 0);
            return true;
        }
        read_more(records);
    }
    return false;
}

/* Old Windows programs end a file with the character 0x1a. */
static bool is_blank_row(const sk_records *records) {
    const char *at = records->record;
    if (isalnum((unsigned char)*at))
        return false;
    const char blanks[] = {' ', '\t', 0x1a, records->delimiter, '\0'};
    while (*(at += strspn(at, blanks)) && at[0] == records->quote && at[1] == records->quote &&
           at[2] != records->quote)
        at += 2;
    return at >= records->record + records->size;
}

bool sk_records_next(sk_records *records) {
    while (take_record(records)) {
        if (!records->delimiter) {
            records->open_lists += (*records->record == '[') - (*records->record == ']');
            if (records->size > 1)
                return true;
        } else if (records->header && strncmp(records->record, records->header, records->size) == 0 &&
                   !records->header[records->size]) {
            records->repeats_header = true;
        } else if (records->keeps_blank || !is_blank_row(records)) {
            return true;
        }
    }
    return false;
}

void sk_records_open(sk_records *records, const char *path, const json_t *detail, uint64_t offset) {
    *records = (sk_records){.detail = detail, .quote = '"', .escape = '\\', .offset = offset};
    if (sk_member_text(detail, "delimiter")) {
        records->delimiter = *sk_member_text(detail, "delimiter");
        const char *quote = sk_member_text(detail, "quote");
        records->quote = *(quote ? quote : "");
        records->escape = *(quote ? sk_member_text(detail, "escape") : "");
    }
    records->input = sk_input_open(path, sk_member_text(detail, "encoding"), offset, &records->error);
    sk_buffer_text(&records->text);
    for (records->skipping = offset ? 0 : sk_member_count(detail, "skip");
         records->skipping > 0 && sk_records_next(records);)
        records->skipping--;
    records->keeps_blank = json_array_size(json_object_get(detail, "fields")) == 1;
    records->header = records->keeps_blank ? NULL : sk_member_text(detail, "header");
}

bool sk_records_close(sk_records *records, sk_error *error) {
    sk_input_close(records->input);
    records->input = NULL;
    sk_buffer_free(&records->text);
    if (records->error.kind)
        *error = records->error;
    return !records->error.kind;
}
