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
static const char *closing_quote(const sk_records *self, const char *at, unsigned *breaks) {
    const char stops[] = {self->quote, '\n', self->escape, '\0'};
    for (at++; *(at += strcspn(at, stops)); at++) {
        if (*at == '\n')
            ++*breaks;
        else if (*at == self->escape && (at[1] == self->quote || at[1] == self->escape))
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

static void pass_quoted(const sk_records *self, span *row) {
    row->end += closing_quote(self, row->end, &row->breaks) - row->end;
    if (*row->end != self->quote) {
        row->fault = *row->end ? "has an escape before neither a quote nor another escape"
                               : "has a quote that is never closed";
        return;
    }
    const char *after = ++row->end;
    while (*row->end == ' ' && self->delimiter != ' ')
        row->end++;
    if (strchr((char[]){self->delimiter, '\n', '\r', '\0'}, *row->end))
        drop_spaces(row, *row->end || self->ended ? after : row->end);
    else if (!self->skipping)
        row->fault = "has text after a closing quote (a quote inside a quoted field is written twice)";
}

static void find_row(const sk_records *self, span *row) {
    const char stops[] = {'\n', '\r', self->quote, '\0'};
    while (!row->fault && *(row->end += strcspn(row->end, stops)) == self->quote && self->quote) {
        const char *field = row->end;
        while (field > row->start && field[-1] == ' ' && self->delimiter != ' ')
            field--;
        if (field > row->start && field[-1] != self->delimiter) {
            row->end++; /* as in 5" disk */
        } else {
            drop_spaces(row, field);
            pass_quoted(self, row);
        }
    }
}

const char *sk_next_field(const sk_records *self, const char *at, sk_field_text *field) {
    if (self->quote && *at == self->quote) {
        const char *end = closing_quote(self, at, &(unsigned){0});
        *field = (sk_field_text){at + 1, (size_t)(end - at - 1), true};
        return end + 1;
    }
    *field = (sk_field_text){at, strcspn(at, (char[]){self->delimiter, '\n', '\0'})};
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

static void read_more(sk_records *self) {
    sk_buffer *text = &self->text;
    text->size -= self->at;
    memmove(text->data, text->data + self->at, text->size);
    self->at = 0;
    size_t room = SK_MAX(SK_INPUT_ROOM, text->size);
    for (size_t wanted = text->size * 2 + 1; !self->ended && text->size < wanted;) {
        char *added = sk_buffer_reserve(text, room + 1);
        ssize_t count = sk_input_read(self->input, added, room, &self->error);
        self->ended = count <= 0;
        text->size += (size_t)SK_MAX(count, 0);
        if (count > 0 && memchr(added, '\0', (size_t)count))
            sk_fail(&self->error, SK_STATE_DATA, "it is not text: it holds zero bytes");
    }
    text->data[text->size] = '\0';
}

static bool take_record(sk_records *self) {
    while (!self->error.kind && !(self->ended && self->at == self->text.size)) {
        char *start = self->text.data + self->at;
        span found = {start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0)};
        found.end = found.start;
        self->delimiter ? find_row(self, &found) : find_object(&found);
        bool complete = self->ended || found.end + 4 < self->text.data + self->text.size;
        if (found.end - start > RECORD_LIMIT)
            found.fault = "is longer than 64 MB, perhaps because a quote is never closed";
        if (found.fault && (complete || found.end - start > RECORD_LIMIT))
            return sk_fail(&self->error, SK_STATE_DATA, "line %" PRIu64 " %s", self->lines + 1, found.fault);
        size_t ending = *found.end == '\r' ? 1 + (found.end[1] == '\n') : *found.end == '\n';
        size_t taken = (size_t)((complete ? found.end + ending : found.start) - start);
        self->at += taken;
        self->offset += taken;
        if (complete) {
            self->record = found.start;
            self->size = (size_t)(found.end - found.start);
            self->line = self->lines + 1;
            self->lines += found.breaks + (ending > 0);
            return true;
        }
        read_more(self);
    }
    return false;
}

/* Old Windows programs end a file with the character 0x1a. */
static bool is_blank_row(const sk_records *self) {
    const char *at = self->record;
    if (isalnum((unsigned char)*at))
        return false;
    const char blanks[] = {' ', '\t', 0x1a, self->delimiter, '\0'};
    while (*(at += strspn(at, blanks)) && at[0] == self->quote && at[1] == self->quote &&
           at[2] != self->quote)
        at += 2;
    return at >= self->record + self->size;
}

bool sk_records_next(sk_records *self) {
    while (take_record(self)) {
        if (!self->delimiter) {
            self->open_lists += (*self->record == '[') - (*self->record == ']');
            if (self->size > 1)
                return true;
        } else if (self->header && strncmp(self->record, self->header, self->size) == 0 &&
                   !self->header[self->size]) {
            self->repeat_line = self->line;
        } else if (self->keeps_blank || !is_blank_row(self)) {
            return true;
        }
    }
    return false;
}

static char character(const json_t *detail, const char *key) {
    return sk_member_text(detail, key) ? *sk_member_text(detail, key) : '\0';
}

void sk_records_open(sk_records *self, const char *path, const json_t *detail, uint64_t offset) {
    *self = (sk_records){NULL,
                         detail,
                         character(detail, "delimiter"),
                         character(detail, "quote"),
                         character(detail, "escape"),
                         .offset = offset};
    self->input = sk_input_open(path, sk_member_text(detail, "encoding"), offset, &self->error);
    sk_buffer_text(&self->text);
    for (self->skipping = offset ? 0 : sk_member_count(detail, "skip");
         self->skipping > 0 && sk_records_next(self);)
        self->skipping--;
    self->keeps_blank = json_array_size(json_object_get(detail, "fields")) == 1;
    self->header = self->keeps_blank ? NULL : sk_member_text(detail, "header");
}

bool sk_records_close(sk_records *self, sk_error *error) {
    sk_input_close(self->input);
    self->input = NULL;
    sk_buffer_free(&self->text);
    if (self->error.kind)
        *error = self->error;
    return !self->error.kind;
}
