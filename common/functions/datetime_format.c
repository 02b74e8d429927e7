/* to_char of a timestamp or an interval. */
#include "common/functions/datetime_pattern.h"

#include "skein/wire.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t parts[SK_PART_COUNT];
    bool interval;
    bool zoned;
} moment;

static void set_time(moment *self, int64_t microseconds) {
    int64_t seconds = microseconds / 1000000;
    int64_t hours = seconds / 3600;
    self->parts[SK_PART_FRACTION] = microseconds % 1000000;
    self->parts[SK_PART_SECOND] = seconds % 60;
    self->parts[SK_PART_MINUTE] = seconds / 60 % 60;
    self->parts[SK_PART_HOUR24] = hours;
    self->parts[SK_PART_HOUR12] = hours % 12 == 0 ? 12 : hours % 12;
    self->parts[SK_PART_MERIDIEM] = hours % 24 >= 12;
    self->parts[SK_PART_SECOND_OF_DAY] = seconds;
}

/* There is no year 0: the year before 1 is 1 BC. */
static int year_of_era(int year) {
    return year > 0 ? year : 1 - year;
}

static void set_date(moment *self, int32_t days) {
    int64_t *parts = self->parts;
    duckdb_date_struct date = duckdb_from_date((duckdb_date){days});
    int weekday = sk_iso_day_of_week(days);
    int iso_year = duckdb_from_date((duckdb_date){days + 4 - weekday}).year;
    parts[SK_PART_YEAR] = parts[SK_PART_YEAR_WITH_COMMA] = year_of_era(date.year);
    parts[SK_PART_ERA] = date.year <= 0;
    parts[SK_PART_CENTURY] = (parts[SK_PART_YEAR] + 99) / 100 * (date.year > 0 ? 1 : -1);
    parts[SK_PART_QUARTER] = (date.month + 2) / 3;
    parts[SK_PART_MONTH] = parts[SK_PART_MONTH_NAME] = parts[SK_PART_ROMAN_MONTH] = (uint8_t)date.month;
    parts[SK_PART_DAY] = (uint8_t)date.day;
    parts[SK_PART_WEEK_OF_MONTH] = (date.day + 6) / 7;
    parts[SK_PART_DAY_OF_YEAR] = days - sk_days_of_date(date.year, 1, 1) + 1;
    parts[SK_PART_WEEK] = (parts[SK_PART_DAY_OF_YEAR] + 6) / 7;
    parts[SK_PART_DAY_OF_WEEK] = parts[SK_PART_DAY_NAME] = weekday % 7 + 1;
    parts[SK_PART_ISO_DAY_OF_WEEK] = weekday;
    parts[SK_PART_ISO_YEAR] = year_of_era(iso_year);
    parts[SK_PART_ISO_DAY_OF_YEAR] = days - sk_start_of_iso_year(iso_year) + 1;
    parts[SK_PART_ISO_WEEK] = (parts[SK_PART_ISO_DAY_OF_YEAR] + 6) / 7;
    parts[SK_PART_JULIAN_DAY] = days + SK_JULIAN_EPOCH;
}

/* Each letter takes the case of the pattern's first letter, or of its second. */
static void add_word(sk_buffer *out, const sk_datetime_field *field, const char *word) {
    bool dotted = field->text[1] == '.';
    int size = 0;
    for (; word[size] != '\0' && (field->width == 0 || size < field->width); size++) {
        bool upper = isupper((unsigned char)field->text[size > 0 && !dotted]);
        sk_buffer_format(out, "%c%s", (upper ? toupper : tolower)(word[size]), dotted ? "." : "");
    }
    sk_buffer_format(out, "%*s", field->unpadded ? 0 : SK_MAX(field->width - size, 0), "");
}

static void add_number(sk_buffer *out, const sk_datetime_field *field, int64_t value) {
    bool fraction = field->part == SK_PART_FRACTION;
    int64_t limit = 1;
    for (int i = 0; i < field->width; i++)
        limit *= 10;
    if (fraction)
        value /= 1000000 / limit;
    else if ((field->part == SK_PART_YEAR || field->part == SK_PART_ISO_YEAR) && field->width < 4)
        value %= limit;
    if (field->part == SK_PART_YEAR_WITH_COMMA)
        sk_buffer_format(out, "%" PRId64 ",%03" PRId64, value / 1000, value % 1000);
    else
        sk_buffer_format(out, "%0*" PRId64, field->unpadded && !fraction ? 0 : field->width + (value < 0),
                         value);
    if (field->ordinal != 0)
        sk_buffer_add_text(out, sk_ordinal_suffix((uint64_t)llabs(value), field->ordinal == 'T'));
}

static bool add_field(sk_invocation *call, const moment *self, const sk_datetime_field *field) {
    sk_buffer *out = &call->out;
    int64_t value = self->parts[field->part];
    int offset = (int)self->parts[SK_PART_OFFSET];
    size_t start = out->size;
    switch (field->part) {
    case SK_PART_TEXT:
        sk_buffer_add(out, field->text, field->size);
        break;
    case SK_PART_MERIDIEM:
        add_word(out, field, value ? "PM" : "AM");
        break;
    case SK_PART_ERA:
        add_word(out, field, value ? "BC" : "AD");
        break;
    case SK_PART_MONTH_NAME:
        add_word(out, field, sk_month_names[value - 1]);
        break;
    case SK_PART_DAY_NAME:
        add_word(out, field, sk_day_names[value - 1]);
        break;
    case SK_PART_ROMAN_MONTH:
        sk_add_roman(out, (unsigned)value, field->text[0] == 'R');
        sk_buffer_format(out, "%*s", field->unpadded ? 0 : (int)(4 - (out->size - start)), "");
        break;
    case SK_PART_ZONE:
        if (offset != 0) {
            sk_fail(&call->error, SK_STATE_UNSUPPORTED, "to_char knows no zone's abbreviation but UTC");
            return sk_hint(&call->error, "Use OF, or TZH and TZM.");
        }
        add_word(out, field, self->zoned ? "UTC" : "");
        break;
    case SK_PART_ZONE_HOUR:
    case SK_PART_OFFSET:
        sk_buffer_format(out, "%c%0*d", offset < 0 ? '-' : '+', field->unpadded ? 0 : 2, abs(offset) / 3600);
        if (field->part == SK_PART_OFFSET && offset % 3600 != 0)
            sk_buffer_format(out, ":%02d", abs(offset) / 60 % 60);
        break;
    default:
        add_number(out, field, value);
    }
    return true;
}

static bool format(sk_invocation *call, const moment *self) {
    sk_datetime_pattern pattern = {sk_text_argument(call, 1)};
    call->null = *pattern.at == '\0';
    for (sk_datetime_field field; sk_datetime_next_field(&pattern, &field);) {
        if (self->interval && field.part >= SK_PART_ISO_YEAR)
            return sk_fail(&call->error, "22007", "invalid format specification for an interval value");
        if (!add_field(call, self, &field))
            return false;
    }
    return true;
}

/* The time is local. For one with a zone, a third argument gives the seconds east of UTC. */
static bool format_timestamp(sk_invocation *call) {
    duckdb_timestamp timestamp = SK_ARGUMENT(call, 0, duckdb_timestamp);
    if (!duckdb_is_finite_timestamp(timestamp))
        return sk_return_null(call);
    moment self = {.zoned = call->count > 2};
    int64_t time = (timestamp.micros % SK_DAY_MICROSECONDS + SK_DAY_MICROSECONDS) % SK_DAY_MICROSECONDS;
    set_time(&self, time);
    set_date(&self, (int32_t)(timestamp.micros / SK_DAY_MICROSECONDS - (timestamp.micros < 0 && time > 0)));
    self.parts[SK_PART_OFFSET] = self.zoned ? SK_ARGUMENT(call, 2, int64_t) % 86400 : 0;
    self.parts[SK_PART_ZONE_MINUTE] = llabs(self.parts[SK_PART_OFFSET]) / 60 % 60;
    return format(call, &self);
}

static bool format_interval(sk_invocation *call) {
    duckdb_interval interval = SK_ARGUMENT(call, 0, duckdb_interval);
    moment self = {.interval = true};
    set_time(&self, interval.micros);
    self.parts[SK_PART_YEAR] = self.parts[SK_PART_YEAR_WITH_COMMA] = interval.months / 12;
    self.parts[SK_PART_MONTH] = interval.months % 12;
    self.parts[SK_PART_QUARTER] = (interval.months % 12 + 2) / 3;
    self.parts[SK_PART_DAY] = interval.days;
    return format(call, &self);
}

const sk_function sk_datetime_format_functions[] = {
    {"postgres_format_timestamp", "st:t", format_timestamp},
    {"postgres_format_timestamp", "sti:t", format_timestamp, SK_MAY_FAIL},
    {"postgres_format_interval", "vt:t", format_interval, SK_MAY_FAIL},
    {0},
};
