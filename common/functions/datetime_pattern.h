/* The template patterns of to_char, to_date and to_timestamp, and the calendar that both directions need. */
#ifndef SKEIN_FUNCTIONS_DATETIME_PATTERN_H
#define SKEIN_FUNCTIONS_DATETIME_PATTERN_H

#include "common/functions/call.h"

typedef enum {
    SK_PART_TEXT, /* one character that is no pattern */
    SK_PART_HOUR12,
    SK_PART_HOUR24,
    SK_PART_MINUTE,
    SK_PART_SECOND,
    SK_PART_FRACTION,
    SK_PART_SECOND_OF_DAY,
    SK_PART_YEAR,
    SK_PART_YEAR_WITH_COMMA,
    SK_PART_MONTH,
    SK_PART_DAY,
    SK_PART_QUARTER,
    SK_PART_MERIDIEM,
    /* An interval has none of the parts from here on. */
    SK_PART_ISO_YEAR,
    SK_PART_ERA,
    SK_PART_MONTH_NAME,
    SK_PART_ROMAN_MONTH,
    SK_PART_DAY_NAME,
    SK_PART_DAY_OF_YEAR,
    SK_PART_ISO_DAY_OF_YEAR,
    SK_PART_DAY_OF_WEEK,
    SK_PART_ISO_DAY_OF_WEEK,
    SK_PART_WEEK_OF_MONTH,
    SK_PART_WEEK,
    SK_PART_ISO_WEEK,
    SK_PART_CENTURY,
    SK_PART_JULIAN_DAY,
    SK_PART_ZONE,
    SK_PART_ZONE_HOUR,
    SK_PART_ZONE_MINUTE,
    SK_PART_OFFSET,
    SK_PART_COUNT
} sk_datetime_part;

typedef struct {
    sk_datetime_part part;
    int width;        /* digits, or the letters of a name; 0 for a word */
    const char *text; /* as it was written, which gives a word its case and its dots */
    size_t size;
    bool quoted;
    bool unpadded; /* FM */
    char ordinal;  /* the first letter of TH or th, or 0 */
} sk_datetime_field;

typedef struct {
    const char *at;
    bool in_quotes;
} sk_datetime_pattern;

/* Returns false at the end. */
bool sk_datetime_next_field(sk_datetime_pattern *pattern, sk_datetime_field *field);

extern const char *const sk_month_names[12];
extern const char *const sk_day_names[7]; /* from Sunday */

enum {
    SK_JULIAN_EPOCH = 2440588 /* 1970-01-01, from which the days here are counted */
};

int32_t sk_days_of_date(int year, int month, int day);
/* 1 for Monday to 7 for Sunday. */
int sk_iso_day_of_week(int32_t days);
/* The Monday of the first week. */
int32_t sk_start_of_iso_year(int year);

#endif
