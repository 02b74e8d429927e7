#include "worker/source/text/records.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    RECORD_LIMIT = 64 << 20,
};

/* A record as far as it has been read. One that ends where the text does may go on in what is read next. */
typedef struct {
    char *start;
    char *end;
    unsigned breaks; /* lines that end inside it */
    const char *fault;
} span;

/* From an opening quote, returns the closing one, or else where the fault is. */
static const char *closing_quote(const sk_records *records, const char *at, unsigned *breaks) {
    const char stops[] = {records->quote, '\n', records->escape, '\0'};
    for (at++; *(at += strcspn(at, stops)); at++) {
        if (*at == '\n')
            ++*breaks;
        else if (*at == records->escape && (at[1] == records->quote || at[1] == records->escape))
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

/* Between objects, each other character is a record of its own, which counts as blank. */
static void find_object(span *object) {
    if (*object->start != '{') {
        object->end += strncmp(object->start, "null", 4) == 0 ? 4 : !strchr("\r\n", *object->start);
        object->fault = strchr(" \t\r\n[],", *object->start) || object->end > object->start + 1
                            ? NULL
                            : "holds a value that is not a JSON object";
        return;
    }
    char *at = object->start;
    bool in_string = false;
    for (size_t depth = 0; *at && (depth > 0 || at == object->start); at++) {
        if (*at == '"')
            in_string = !in_string;
        else if (in_string)
            at += *at == '\\' && at[1];
        else if (*at == '{' || *at == '}')
            depth += *at == '{' ? 1 : SIZE_MAX;
        object->breaks += *at == '\n';
        object->fault = depth > 0 ? "has an object that is never closed" : NULL;
    }
    object->end = at;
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

static bool take_record(sk_records *records) {
    while (!records->error.kind && !(records->ended && records->at == records->text.size)) {
        char *start = records->text.data + records->at;
        span found = {start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0)};
        found.end = found.start;
        records->delimiter ? find_row(records, &found) : find_object(&found);
        bool complete = records->ended || found.end + 4 < records->text.data + records->text.size;
        if (found.end - start > RECORD_LIMIT)
            found.fault = "is longer than 64 MB, perhaps because a quote is never closed";
        if (found.fault && (complete || found.end - start > RECORD_LIMIT))
            return sk_fail(&records->error, SK_STATE_DATA, "line %" PRIu64 " %s", records->lines + 1,
                           found.fault);
        size_t ending = *found.end == '\r' ? 1 + (found.end[1] == '\n') : *found.end == '\n';
        size_t taken = (size_t)((complete ? found.end + ending : found.start) - start);
        records->at += taken;
        records->offset += taken;
        if (complete) {
            records->record = found.start;
            records->size = (size_t)(found.end - found.start);
            records->line = records->lines + 1;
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
            records->repeat_line = records->line;
        } else if (records->keeps_blank || !is_blank_row(records)) {
            return true;
        }
    }
    return false;
}

static char character(const json_t *detail, const char *key) {
    return sk_member_text(detail, key) ? *sk_member_text(detail, key) : '\0';
}

void sk_records_open(sk_records *records, const char *path, const json_t *detail, uint64_t offset) {
    *records = (sk_records){NULL,
                            detail,
                            character(detail, "delimiter"),
                            character(detail, "quote"),
                            character(detail, "escape"),
                            .offset = offset};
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
