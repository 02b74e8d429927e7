/* to_date and to_timestamp. As in PostgreSQL, any separator matches any other, and what is left over is
 * ignored. */
#include "common/functions/datetime_pattern.h"

#include "skein/wire.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LAST_YEAR = 290000,
    MOST_DIGITS = 9
};

typedef struct {
    sk_invocation *call;
    const char *text;
    const char *at;
    int parts[SK_PART_COUNT];
    bool given[SK_PART_COUNT];
    bool west;
} reader;

static bool fail_field(reader *self, const sk_datetime_field *field) {
    return sk_fail(&self->call->error, "22007", "invalid value \"%s\" for \"%.*s\"", self->at,
                   (int)field->size, field->text);
}

static bool store(reader *self, sk_datetime_part part, int value) {
    if (self->given[part] && self->parts[part] != value)
        return sk_fail(&self->call->error, "22007", "conflicting values for one field in \"%s\"", self->text);
    self->given[part] = true;
    self->parts[part] = value;
    return true;
}

/* The place of the word that comes next, from 1; or 0. `letters` of each count, or all if that is 0. */
static int read_word(reader *self, const char *const *words, size_t count, size_t letters) {
    for (size_t i = count; i-- > 0;) {
        size_t size = letters == 0 ? strlen(words[i]) : strnlen(words[i], letters);
        if (strncasecmp(self->at, words[i], size) == 0) {
            self->at += size;
            return (int)i + 1;
        }
    }
    return 0;
}

static bool read_named(reader *self, const sk_datetime_field *field) {
    static const char *const meridiems[] = {"am", "pm", "a.m.", "p.m."};
    static const char *const eras[] = {"ad", "bc", "a.d.", "b.c."};
    static const char *const numerals[] = {"i",   "ii",   "iii", "iv", "v",  "vi",
                                           "vii", "viii", "ix",  "x",  "xi", "xii"};
    sk_datetime_part part = field->part;
    bool halves = part == SK_PART_MERIDIEM || part == SK_PART_ERA;
    int place = halves                        ? read_word(self, part == SK_PART_ERA ? eras : meridiems, 4, 0)
                : part == SK_PART_ROMAN_MONTH ? read_word(self, numerals, 12, 0)
                : part == SK_PART_MONTH_NAME  ? read_word(self, sk_month_names, 12, (size_t)field->width)
                                              : read_word(self, sk_day_names, 7, (size_t)field->width);
    if (place == 0)
        return fail_field(self, field);
    return store(self, halves || part == SK_PART_DAY_NAME ? part : SK_PART_MONTH,
                 halves ? (place - 1) % 2 : place);
}

/* A year of fewer than four digits is the one nearest to 2020. */
static int whole_year(int year) {
    return year + (year < 70 ? 2000 : year < 100 ? 1900 : year < 520 ? 2000 : year < 1000 ? 1000 : 0);
}

/* A number takes all the digits there are, unless another number follows it directly in the pattern. */
static bool read_number(reader *self, const sk_datetime_field *field, bool fixed) {
    sk_datetime_part part = field->part;
    if (part == SK_PART_ZONE_HOUR) {
        self->west = self->at[0] == '-' || (self->at > self->text && self->at[-1] == '-');
        self->at += *self->at == '-' || *self->at == '+';
    }
    int value = 0;
    int digits = 0;
    for (; isdigit((unsigned char)*self->at) && (!fixed || digits < field->width); digits++) {
        if (digits == MOST_DIGITS)
            return fail_field(self, field);
        value = value * 10 + *self->at++ - '0';
        self->at += part == SK_PART_YEAR_WITH_COMMA && digits == 0 && *self->at == ',';
    }
    if (digits == 0 || (fixed && digits < field->width) ||
        (part == SK_PART_FRACTION && digits > SK_MAX(field->width, field->size == 3 ? 6 : 0)))
        return fail_field(self, field);
    for (; part == SK_PART_FRACTION && digits < 6; digits++)
        value *= 10;
    if ((part == SK_PART_YEAR || part == SK_PART_ISO_YEAR) && field->width < 4 && digits < 4)
        value = whole_year(value);
    if (field->ordinal != 0)
        self->at = sk_next_character(sk_next_character(self->at));
    return store(self, part == SK_PART_YEAR_WITH_COMMA ? SK_PART_YEAR : part, value);
}

static bool is_named(sk_datetime_part part) {
    return part == SK_PART_MERIDIEM || part == SK_PART_ERA || part == SK_PART_MONTH_NAME ||
           part == SK_PART_ROMAN_MONTH || part == SK_PART_DAY_NAME;
}

static bool is_separator(char character) {
    return character > 0 && !isalnum(character);
}

static bool read_fields(reader *self) {
    sk_datetime_pattern pattern = {sk_text_argument(self->call, 1)};
    size_t skipped = 0; /* spaces, which may stand for other characters of the pattern */
    for (sk_datetime_field field; *self->at != '\0' && sk_datetime_next_field(&pattern, &field);) {
        if (field.part == SK_PART_TEXT) {
            if (!field.quoted && is_separator(field.text[0]) ? is_separator(*self->at) : skipped == 0)
                self->at = sk_next_character(self->at);
            else
                skipped -= skipped > 0;
            continue;
        }
        if (field.part == SK_PART_ZONE || field.part == SK_PART_OFFSET)
            return sk_fail(&self->call->error, SK_STATE_UNSUPPORTED,
                           "formatting field \"%.2s\" is only supported in to_char", field.text);
        sk_datetime_pattern rest = pattern;
        sk_datetime_field next;
        bool fixed = !field.unpadded && field.ordinal == 0 && sk_datetime_next_field(&rest, &next) &&
                     next.part != SK_PART_TEXT && !is_named(next.part);
        self->at += strspn(self->at, " \t\n");
        if (!(is_named(field.part) ? read_named(self, &field) : read_number(self, &field, fixed)))
            return false;
        skipped = strspn(self->at, " \t\n");
        self->at += skipped;
    }
    return true;
}

static int part_or(const reader *self, sk_datetime_part part, int otherwise) {
    return self->given[part] ? self->parts[part] : otherwise;
}

static bool find_days(const reader *self, int32_t *days) {
    const int *parts = self->parts;
    int year = part_or(self, SK_PART_ISO_YEAR, part_or(self, SK_PART_YEAR, 0));
    if (self->given[SK_PART_CENTURY] && year == 0)
        year = (SK_MIN(parts[SK_PART_CENTURY], LAST_YEAR) - 1) * 100 + 1;
    year = parts[SK_PART_ERA] ? 1 - year : year;
    int month = SK_MAX(parts[SK_PART_MONTH], 1);
    int day = part_or(self, SK_PART_DAY, 7 * SK_MIN(part_or(self, SK_PART_WEEK_OF_MONTH, 1), 6) - 6);
    int weekday = part_or(self, SK_PART_ISO_DAY_OF_WEEK, 1);
    if (abs(year) > LAST_YEAR || month > 12 || day > 31 || weekday > 7 || parts[SK_PART_ISO_WEEK] > 53 ||
        parts[SK_PART_WEEK] > 53 || parts[SK_PART_ISO_DAY_OF_YEAR] > 371 ||
        parts[SK_PART_DAY_OF_YEAR] > 366 || parts[SK_PART_JULIAN_DAY] > 365 * LAST_YEAR)
        return false;
    if (self->given[SK_PART_JULIAN_DAY]) {
        *days = parts[SK_PART_JULIAN_DAY] - SK_JULIAN_EPOCH;
    } else if (self->given[SK_PART_ISO_WEEK] || self->given[SK_PART_ISO_DAY_OF_YEAR]) {
        *days = sk_start_of_iso_year(year) +
                part_or(self, SK_PART_ISO_DAY_OF_YEAR, 7 * parts[SK_PART_ISO_WEEK] - 7 + weekday) - 1;
    } else if (!self->given[SK_PART_DAY] && (self->given[SK_PART_DAY_OF_YEAR] || self->given[SK_PART_WEEK])) {
        *days = sk_days_of_date(year, 1, part_or(self, SK_PART_DAY_OF_YEAR, 7 * parts[SK_PART_WEEK] - 6));
        return *days < sk_days_of_date(year + 1, 1, 1);
    } else {
        *days = sk_days_of_date(year, month, SK_MAX(day, 1));
        return duckdb_from_date((duckdb_date){*days}).month == month;
    }
    return true;
}

static bool find_seconds(const reader *self, int *seconds) {
    const int *parts = self->parts;
    int hour = part_or(self, SK_PART_HOUR12, parts[SK_PART_HOUR24]);
    if (self->given[SK_PART_HOUR12] || self->given[SK_PART_MERIDIEM]) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + 12 * parts[SK_PART_MERIDIEM];
    }
    if (hour > 23 || parts[SK_PART_MINUTE] > 59 || parts[SK_PART_SECOND] > 59 ||
        parts[SK_PART_ZONE_HOUR] > 15 || parts[SK_PART_ZONE_MINUTE] > 59)
        return false;
    *seconds = part_or(self, SK_PART_SECOND_OF_DAY,
                       hour * 3600 + parts[SK_PART_MINUTE] * 60 + parts[SK_PART_SECOND]);
    return *seconds < 86400;
}

/* With `utc`, the time is moved by the offset that the text gives, and is NULL if it gives none. */
static bool parse(sk_invocation *call, bool utc) {
    reader self = {call, sk_text_argument(call, 0), sk_text_argument(call, 0)};
    int32_t days;
    int seconds;
    if (!read_fields(&self))
        return false;
    if (!find_days(&self, &days) || !find_seconds(&self, &seconds))
        return sk_fail(&call->error, "22008", "date/time field value out of range: \"%s\"", self.text);
    call->null = utc && !self.given[SK_PART_ZONE_HOUR] && !self.given[SK_PART_ZONE_MINUTE];
    if (utc)
        seconds += (self.parts[SK_PART_ZONE_HOUR] * 3600 + self.parts[SK_PART_ZONE_MINUTE] * 60) *
                   (self.west ? 1 : -1);
    SK_RESULT(call, duckdb_timestamp).micros =
        days * SK_DAY_MICROSECONDS + seconds * INT64_C(1000000) + self.parts[SK_PART_FRACTION];
    return true;
}

static bool parse_local(sk_invocation *call) {
    return parse(call, false);
}

static bool parse_utc(sk_invocation *call) {
    return parse(call, true);
}

const sk_function sk_datetime_parse_functions[] = {
    {"postgres_parse_timestamp", "tt:s", parse_local, SK_MAY_FAIL},
    {"postgres_parse_utc", "tt:s", parse_utc, SK_MAY_FAIL},
    {0},
};
