#include "common/functions/datetime_pattern.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const char *const sk_month_names[12] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
const char *const sk_day_names[7] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                     "Thursday", "Friday", "Saturday"};

/* A keyword comes before any that it begins with. */
static const struct {
    const char *keyword;
    sk_datetime_part part;
    int width;
} keywords[] = {
    {"A.D.", SK_PART_ERA},
    {"A.M.", SK_PART_MERIDIEM},
    {"AD", SK_PART_ERA},
    {"AM", SK_PART_MERIDIEM},
    {"B.C.", SK_PART_ERA},
    {"BC", SK_PART_ERA},
    {"CC", SK_PART_CENTURY, 2},
    {"DAY", SK_PART_DAY_NAME, 9},
    {"DDD", SK_PART_DAY_OF_YEAR, 3},
    {"DD", SK_PART_DAY, 2},
    {"DY", SK_PART_DAY_NAME, 3},
    {"D", SK_PART_DAY_OF_WEEK, 1},
    {"FF1", SK_PART_FRACTION, 1},
    {"FF2", SK_PART_FRACTION, 2},
    {"FF3", SK_PART_FRACTION, 3},
    {"FF4", SK_PART_FRACTION, 4},
    {"FF5", SK_PART_FRACTION, 5},
    {"FF6", SK_PART_FRACTION, 6},
    {"HH24", SK_PART_HOUR24, 2},
    {"HH12", SK_PART_HOUR12, 2},
    {"HH", SK_PART_HOUR12, 2},
    {"IDDD", SK_PART_ISO_DAY_OF_YEAR, 3},
    {"ID", SK_PART_ISO_DAY_OF_WEEK, 1},
    {"IW", SK_PART_ISO_WEEK, 2},
    {"IYYY", SK_PART_ISO_YEAR, 4},
    {"IYY", SK_PART_ISO_YEAR, 3},
    {"IY", SK_PART_ISO_YEAR, 2},
    {"I", SK_PART_ISO_YEAR, 1},
    {"J", SK_PART_JULIAN_DAY, 1},
    {"MI", SK_PART_MINUTE, 2},
    {"MM", SK_PART_MONTH, 2},
    {"MONTH", SK_PART_MONTH_NAME, 9},
    {"MON", SK_PART_MONTH_NAME, 3},
    {"MS", SK_PART_FRACTION, 3},
    {"OF", SK_PART_OFFSET},
    {"P.M.", SK_PART_MERIDIEM},
    {"PM", SK_PART_MERIDIEM},
    {"Q", SK_PART_QUARTER, 1},
    {"RM", SK_PART_ROMAN_MONTH},
    {"SSSSS", SK_PART_SECOND_OF_DAY, 1},
    {"SSSS", SK_PART_SECOND_OF_DAY, 1},
    {"SS", SK_PART_SECOND, 2},
    {"TZH", SK_PART_ZONE_HOUR, 2},
    {"TZM", SK_PART_ZONE_MINUTE, 2},
    {"TZ", SK_PART_ZONE},
    {"US", SK_PART_FRACTION, 6},
    {"WW", SK_PART_WEEK, 2},
    {"W", SK_PART_WEEK_OF_MONTH, 1},
    {"Y,YYY", SK_PART_YEAR_WITH_COMMA, 4},
    {"YYYY", SK_PART_YEAR, 4},
    {"YYY", SK_PART_YEAR, 3},
    {"YY", SK_PART_YEAR, 2},
    {"Y", SK_PART_YEAR, 1},
};

/* A keyword is in upper case or in lower case; a name's may also have just a capital. */
static bool spells(const char *text, const char *keyword, bool name) {
    size_t size = strlen(keyword);
    if (toupper((unsigned char)text[0]) != keyword[0] || strncasecmp(text, keyword, size) != 0)
        return false;
    bool lower = true;
    for (size_t i = name; i < size; i++)
        lower &= !isupper((unsigned char)text[i]);
    return lower || strncmp(text, keyword, size) == 0;
}

static bool accept(sk_datetime_pattern *pattern, const char *modifier) {
    bool found = spells(pattern->at, modifier, false);
    pattern->at += found ? 2 : 0;
    return found;
}

static bool read_keyword(sk_datetime_pattern *pattern, sk_datetime_field *field) {
    accept(pattern, "FX");
    field->unpadded = accept(pattern, "FM") || accept(pattern, "TM");
    for (size_t i = 0; i < SK_COUNT(keywords); i++) {
        sk_datetime_part part = keywords[i].part;
        if (!spells(pattern->at, keywords[i].keyword, part == SK_PART_DAY_NAME || part == SK_PART_MONTH_NAME))
            continue;
        *field = (sk_datetime_field){part, keywords[i].width, pattern->at, strlen(keywords[i].keyword),
                                     .unpadded = field->unpadded};
        pattern->at += field->size;
        if (accept(pattern, "TH"))
            field->ordinal = pattern->at[-2];
        return true;
    }
    return false;
}

bool sk_datetime_next_field(sk_datetime_pattern *pattern, sk_datetime_field *field) {
    for (*field = (sk_datetime_field){0};; pattern->at++) {
        if (!pattern->in_quotes && read_keyword(pattern, field))
            return true;
        if (*pattern->at != '"')
            break;
        pattern->in_quotes = !pattern->in_quotes;
    }
    pattern->at +=
        pattern->at[0] == '\\' && (pattern->in_quotes ? pattern->at[1] != '\0' : pattern->at[1] == '"');
    field->text = pattern->at;
    field->quoted = pattern->in_quotes;
    pattern->at = sk_next_character(pattern->at);
    field->size = (size_t)(pattern->at - field->text);
    return field->size > 0;
}

int32_t sk_days_of_date(int year, int month, int day) {
    return duckdb_to_date((duckdb_date_struct){year, (int8_t)month, 1}).days + day - 1;
}

int sk_iso_day_of_week(int32_t days) {
    return (days % 7 + 10) % 7 + 1;
}

int32_t sk_start_of_iso_year(int year) {
    int32_t fourth = sk_days_of_date(year, 1, 4);
    return fourth - sk_iso_day_of_week(fourth) + 1;
}
