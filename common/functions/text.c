/* Functions on strings, and the text of the types that the engine prints in another way. */
#include "common/functions/call.h"

#include "skein/wire.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_FIELD = 1 << 20
};

static bool text_of_double(sk_invocation *call) {
    char *text = sk_buffer_reserve(&call->out, SK_WIRE_TEXT_SIZE);
    call->out.size = (size_t)(sk_print_double(text, SK_ARGUMENT(call, 0, double)) - text);
    return true;
}

static bool text_of_float(sk_invocation *call) {
    char *text = sk_buffer_reserve(&call->out, SK_WIRE_TEXT_SIZE);
    call->out.size = (size_t)(sk_print_float(text, SK_ARGUMENT(call, 0, float)) - text);
    return true;
}

static bool text_of_interval(sk_invocation *call) {
    duckdb_interval value = SK_ARGUMENT(call, 0, duckdb_interval);
    char *text = sk_buffer_reserve(&call->out, SK_WIRE_TEXT_SIZE);
    call->out.size = (size_t)(sk_print_interval(text, value.months, value.days, value.micros) - text);
    return true;
}

/* Takes the text in upper and in lower case, since the engine knows Unicode's, and picks from each. */
static bool capitalize(sk_invocation *call) {
    const char *upper = sk_text_argument(call, 0);
    const char *lower = sk_text_argument(call, 1);
    for (bool in_word = false; *upper != '\0' && *lower != '\0';) {
        const char *chosen = in_word ? lower : upper;
        size_t size = (size_t)(sk_next_character(chosen) - chosen);
        sk_buffer_add(&call->out, chosen, size);
        in_word = isalnum((unsigned char)*lower) || strncmp(upper, lower, size) != 0;
        upper = sk_next_character(upper);
        lower = sk_next_character(lower);
    }
    return true;
}

static const char *skip_characters(const char *text, __int128 count) {
    while (count-- > 0 && *text != '\0')
        text = sk_next_character(text);
    return text;
}

/* A start before the first character uses up some of the length, where the engine would count from the end.
 */
static bool substring(sk_invocation *call) {
    int64_t start = SK_ARGUMENT(call, 1, int64_t);
    int64_t length = call->count > 2 ? SK_ARGUMENT(call, 2, int64_t) : INT64_MAX;
    if (length < 0)
        return sk_fail(&call->error, "22011", "negative substring length not allowed");
    const char *first = skip_characters(sk_text_argument(call, 0), (__int128)start - 1);
    const char *end = skip_characters(first, (__int128)length + SK_MIN(start, 1) - 1);
    sk_buffer_add(&call->out, first, (size_t)(end - first));
    return true;
}

/* PostgreSQL's keywords that cannot be every kind of name, each between spaces. */
static const char keywords[] = " all analyse analyze and any array as asc asymmetric authorization between "
                               "bigint binary bit boolean both case "
                               "cast char character check coalesce collate collation column concurrently "
                               "constraint create cross current_catalog "
                               "current_date current_role current_schema current_time current_timestamp "
                               "current_user dec decimal default "
                               "deferrable desc distinct do else end except exists extract false fetch float "
                               "for foreign freeze from full grant "
                               "greatest group grouping having ilike in initially inner inout int integer "
                               "intersect interval into is isnull join "
                               "lateral leading least left like limit localtime localtimestamp national "
                               "natural nchar none normalize not notnull "
                               "null nullif numeric offset on only or order out outer overlaps overlay "
                               "placing position precision primary real "
                               "references returning right row select session_user setof similar smallint "
                               "some substring symmetric table "
                               "tablesample then time timestamp to trailing treat trim true union unique "
                               "user using values varchar variadic "
                               "verbose when where window with ";

static bool is_keyword(const char *name) {
    char *spaced = sk_format(" %s ", name);
    bool found = strstr(keywords, spaced) != NULL;
    free(spaced);
    return found;
}

static void add_identifier(sk_buffer *out, const char *name) {
    bool plain = (islower((unsigned char)name[0]) || name[0] == '_') &&
                 name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
    (plain && !is_keyword(name) ? sk_buffer_add_text : sk_buffer_add_identifier)(out, name);
}

static void add_literal(sk_buffer *out, const char *text) {
    sk_buffer_add_text(out, strchr(text, '\\') != NULL ? "E'" : "'");
    for (; *text != '\0'; text++) {
        sk_buffer_add(out, text, *text == '\'' || *text == '\\');
        sk_buffer_add(out, text, 1);
    }
    sk_buffer_add_text(out, "'");
}

static bool quote_identifier(sk_invocation *call) {
    add_identifier(&call->out, sk_text_argument(call, 0));
    return true;
}

static bool quote_literal(sk_invocation *call) {
    add_literal(&call->out, sk_text_argument(call, 0));
    return true;
}

/* ---- format() ---- */

typedef struct {
    sk_invocation *call;
    const char *at;
    sk_texts values;
    size_t next;
} formatter;

/* Reads an optional n$, which says where the arguments go on from. */
static size_t read_position(formatter *self) {
    size_t digits = strspn(self->at, "0123456789");
    if (digits == 0 || self->at[digits] != '$')
        return 0;
    size_t position = strtoul(self->at, NULL, 10);
    self->at += digits + 1;
    return position == 0 ? SIZE_MAX : position;
}

static bool take_value(formatter *self, size_t position, const char **value) {
    self->next = position > 0 ? position - 1 : self->next;
    if (self->next >= self->values.count)
        return sk_fail(&self->call->error, SK_STATE_BAD_VALUE, "too few arguments for format()");
    *value = self->values.items[self->next++];
    return true;
}

/* Negative for a field that is padded on the right. */
static bool read_width(formatter *self, long *width) {
    size_t dashes = strspn(self->at, "-");
    self->at += dashes;
    const char *digits = self->at;
    if (*self->at == '*') {
        self->at++;
        if (!take_value(self, read_position(self), &digits))
            return false;
    } else {
        self->at += strspn(self->at, "0123456789");
        digits = digits == self->at ? NULL : digits;
    }
    *width = digits == NULL ? 0 : strtol(digits, NULL, 10);
    if (*width > WIDEST_FIELD || *width < -WIDEST_FIELD)
        return sk_fail(&self->call->error, "22003", "a field of format() can be at most %d wide",
                       WIDEST_FIELD);
    *width = dashes > 0 ? -labs(*width) : *width;
    return true;
}

static bool format_field(formatter *self) {
    sk_invocation *call = self->call;
    size_t position = read_position(self);
    long width;
    const char *value = NULL;
    if (!read_width(self, &width))
        return false;
    char type = *self->at;
    if (type != 's' && type != 'I' && type != 'L') {
        sk_fail(&call->error, SK_STATE_BAD_VALUE, "unrecognized format() type specifier \"%.*s\"",
                (int)(sk_next_character(self->at) - self->at), self->at);
        return sk_hint(&call->error, "For a single \"%%\" use \"%%%%\".");
    }
    self->at++;
    if (!take_value(self, position, &value))
        return false;
    if (value == NULL && type == 'I')
        return sk_fail(&call->error, "22004", "null values cannot be formatted as an SQL identifier");
    sk_buffer field = {0};
    if (value == NULL)
        sk_buffer_add_text(&field, type == 'L' ? "NULL" : "");
    else
        (type == 's' ? sk_buffer_add_text : type == 'I' ? add_identifier : add_literal)(&field, value);
    int padding = (int)labs(width);
    for (const char *text = sk_buffer_text(&field); *text != '\0' && padding > 0;
         text = sk_next_character(text))
        padding--;
    sk_buffer_format(&call->out, "%*s%s%*s", width > 0 ? padding : 0, "", sk_buffer_text(&field),
                     width < 0 ? padding : 0, "");
    sk_buffer_free(&field);
    return true;
}

static bool format(sk_invocation *call) {
    formatter self = {call, sk_text_argument(call, 0), sk_texts_argument(call, 1)};
    while (*self.at != '\0') {
        if (self.at[0] != '%' || self.at[1] == '%') {
            sk_buffer_add(&call->out, self.at, 1);
            self.at += 1 + (self.at[0] == '%');
            continue;
        }
        self.at++;
        if (!format_field(&self))
            return false;
    }
    return true;
}

const sk_function sk_text_functions[] = {
    {"postgres_text", "d:t", text_of_double},
    {"postgres_text", "f:t", text_of_float},
    {"postgres_text", "v:t", text_of_interval},
    {"postgres_initcap", "tt:t", capitalize},
    {"postgres_substring", "ti:t", substring},
    {"postgres_substring", "tii:t", substring, SK_MAY_FAIL},
    {"postgres_quote_ident", "t:t", quote_identifier},
    {"postgres_quote_literal", "t:t", quote_literal},
    {"postgres_format", "tT:t", format, SK_MAY_FAIL},
    {0},
};
