#include "skein/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Each unit is 1,024 of the one before. Sizes are written with the first name. */
static const char *const units[][3] = {
    {"B", "", "bytes"}, {"kB", "K", "KiB"}, {"MB", "M", "MiB"}, {"GB", "G", "GiB"}, {"TB", "T", "TiB"},
};

static double unit_size(const char *name) {
    for (size_t unit = 0; unit < SK_COUNT(units); unit++)
        for (size_t spelling = 0; spelling < SK_COUNT(units[0]); spelling++)
            if (strcasecmp(name, units[unit][spelling]) == 0)
                return (double)(UINT64_C(1) << (10 * unit));
    return 0;
}

bool sk_parse_size(const char *text, uint64_t *bytes, sk_error *error) {
    char *end;
    double number = strtod(text, &end);
    double unit = unit_size(end + strspn(end, " "));
    if (!isdigit((unsigned char)text[0]) || unit == 0 || number * unit >= 0x1p62) {
        sk_fail(error, SK_STATE_BAD_VALUE, "\"%s\" is not a size", text);
        return sk_hint(error, "Write a number and one of B, kB, MB, GB and TB, such as 512MB.");
    }
    *bytes = (uint64_t)(number * unit);
    return true;
}

bool sk_parse_duration(const char *text, uint64_t *milliseconds) {
    static const struct {
        const char *name;
        double milliseconds;
    } UNITS[] = {{"", 1}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"min", 6e4}, {"h", 3.6e6}, {"d", 8.64e7}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; unit != text && i < SK_COUNT(UNITS); i++) {
        double product = ceil(number * UNITS[i].milliseconds);
        if (strcmp(unit + strspn(unit, " "), UNITS[i].name) == 0 && number >= 0 && product < 0x1p50) {
            *milliseconds = (uint64_t)product;
            return true;
        }
    }
    return false;
}

sk_size_text sk_format_size(uint64_t bytes) {
    size_t unit = 0;
    while (unit + 1 < SK_COUNT(units) && bytes >> (10 * (unit + 1)) != 0)
        unit++;
    uint64_t size = UINT64_C(1) << (10 * unit);
    sk_size_text result;
    if (bytes % size == 0)
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", bytes / size, units[unit][0]);
    else
        (void)snprintf(result.text, sizeof result.text, "%.1f%s", (double)bytes / (double)size,
                       units[unit][0]);
    return result;
}

static uint64_t microseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t sk_monotonic_microseconds(void) {
    return microseconds(CLOCK_MONOTONIC);
}

uint64_t sk_epoch_microseconds(void) {
    return microseconds(CLOCK_REALTIME);
}

uint64_t sk_thread_cpu_microseconds(void) {
    return microseconds(CLOCK_THREAD_CPUTIME_ID);
}
