/* Sizes and times. */
#ifndef SKEIN_UNITS_H
#define SKEIN_UNITS_H

#include "skein/error.h"

/* Reads "4096", "512MB" or "1.5 GiB". As in PostgreSQL, a kB is 1,024 bytes. */
bool sk_parse_size(const char *text, uint64_t *bytes, sk_error *error) SK_CHECKED;

typedef struct {
    char text[32];
} sk_size_text;

/* Exact where the size is a whole number of a unit ("32MB"), and otherwise to one decimal place. */
sk_size_text sk_format_size(uint64_t bytes);

uint64_t sk_monotonic_microseconds(void);
uint64_t sk_epoch_microseconds(void);

#endif
