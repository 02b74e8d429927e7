/* Sizes and times. */
#ifndef SKEIN_UNITS_H
#define SKEIN_UNITS_H

#include "skein/error.h"

/* Reads "4096", "512MB" or "1.5 GiB". As in PostgreSQL, a kB is 1,024 bytes. */
bool sk_parse_size(const char *text, uint64_t *bytes, sk_error *error) SK_CHECKED;

/* Reads "500ms", "30s", "5min", "2h" or "7d", as PostgreSQL does: a bare number is milliseconds. */
bool sk_parse_duration(const char *text, uint64_t *milliseconds) SK_CHECKED;

typedef struct {
    char text[32];
} sk_size_text;

/* Exact where the size is a whole number of a unit ("32MB"), and otherwise to one decimal place. */
sk_size_text sk_format_size(uint64_t bytes);

uint64_t sk_monotonic_microseconds(void);
uint64_t sk_epoch_microseconds(void);
/* The CPU time that the calling thread has used. */
uint64_t sk_thread_cpu_microseconds(void);

#endif
