/* The ways in which one value of text can be read. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_SPELLING_H
#define SKEIN_WORKER_SOURCE_TEXT_SPELLING_H

#include "skein/arena.h"

enum {
    SK_READS_BOOLEAN = 1 << 0,
    SK_READS_BIGINT = 1 << 1,
    SK_READS_HUGEINT = 1 << 2,
    SK_READS_POINT = 1 << 3,   /* 1234.5 */
    SK_READS_GROUPED = 1 << 4, /* 1,234.5 or the above */
    SK_READS_COMMA = 1 << 5,   /* 1.234,5 or 1234,5 */
    SK_READS_ISO = 1 << 6,     /* 2024-01-31, with or without a time */
    SK_READS_DMY = 1 << 7,     /* 31/01/2024, or ISO */
    SK_READS_MDY = 1 << 8,     /* 01/31/2024, or ISO */
    SK_READS_NAMED = 1 << 9,   /* 31-Jan-2024 or Jan 31, 2024 */
    SK_READS_TIME = 1 << 10,
    SK_READS_DECIMAL = SK_READS_POINT | SK_READS_GROUPED | SK_READS_COMMA,
    SK_READS_DATE = SK_READS_ISO | SK_READS_DMY | SK_READS_MDY | SK_READS_NAMED,
    SK_READS_ANY = (1 << 11) - 1,

    SK_HAS_DIGIT = 1 << 11,
    SK_HAS_POINT = 1 << 12,
    SK_HAS_POINTS = 1 << 13, /* two or more */
    SK_HAS_COMMA = 1 << 14,
    SK_HAS_GAP = 1 << 15,       /* thousands set apart by a space or an apostrophe */
    SK_HAS_MAGNITUDE = 1 << 16, /* an exponent, or too many digits for BIGINT */
    SK_HAS_TIME = 1 << 17,
    SK_HAS_ZONE = 1 << 18,
    SK_HAS_MERIDIEM = 1 << 19, /* AM or PM */
    SK_HAS_YES = 1 << 20, /* T or yes, which may be a word or a code unless the column has its opposite */
    SK_HAS_NO = 1 << 21,
    SK_HAS_CODE = 1 << 22,     /* digits that are no number, as in a postcode or a telephone number */
    SK_HAS_LIKENESS = 1 << 23, /* it is like a number or a date, but is not read as one: $5, (5), 5 kg */
    SK_HAS_PADDING = 1 << 24,
    SK_HAS_ODD_ZONE = 1 << 25,   /* after a space, or after a time without seconds */
    SK_HAS_SHORT_YEAR = 1 << 26, /* 31/01/24 */
    SK_HAS_YEAR_LAST = 1 << 27,  /* it could not be 24/01/31 */
};

/* The readings that a value without padding fits, and what it has. */
uint32_t sk_spelling(const char *value, size_t size);

#endif
