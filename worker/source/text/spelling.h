/* The ways in which one value of text can be read. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_SPELLING_H
#define SKEIN_WORKER_SOURCE_TEXT_SPELLING_H

#include <stdint.h>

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
    SK_READS_TIME = 1 << 9,
    SK_READS_NAMED = 1 << 10, /* 31-Jan-2024 or Jan 31, 2024 */
};

enum {
    SK_HAS_VALUE = 1 << 0,
    SK_HAS_PADDING = 1 << 1,
    SK_HAS_DIGIT = 1 << 2,
    SK_HAS_POINT = 1 << 3,
    SK_HAS_COMMA = 1 << 4,
    SK_HAS_GAP = 1 << 5,       /* thousands set apart by a space or an apostrophe */
    SK_HAS_MAGNITUDE = 1 << 6, /* an exponent, or too many digits for BIGINT */
    SK_HAS_TIME = 1 << 7,
    SK_HAS_ZONE = 1 << 8,
    SK_HAS_NO_ZONE = 1 << 9,
};

/* The readings that the text from `start` to `end`, which has no padding, fits. Adds to `traits`. */
uint32_t sk_spelling_readings(const char *start, const char *end, uint32_t *traits);

#endif
