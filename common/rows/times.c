/* Dates, times and intervals as text, in PostgreSQL's ISO and postgres styles. */
#include "skein/wire.h"

#include <stdlib.h>
#include <string.h>

enum {
    DAYS_IN_400_YEARS = 146097,
    DAYS_FROM_MARCH_0000 = 719468
};

static int64_t divide_down(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* Counts in years that begin in March, so that the leap day comes last. */
static char *print_day(char *out, int64_t days, bool *before_christ) {
    days += DAYS_FROM_MARCH_0000;
    int64_t era = divide_down(days, DAYS_IN_400_YEARS);
    uint32_t day = (uint32_t)(days - era * DAYS_IN_400_YEARS);
    uint32_t century = SK_MIN(day / 36524, 3U);
    day -= century * 36524;
    uint32_t olympiad = day / 1461;
    day -= olympiad * 1461;
    uint32_t rest = SK_MIN(day / 365, 3U);
    day -= rest * 365;
    uint32_t month = (5 * day + 2) / 153;
    day -= (153 * month + 2) / 5;
    int64_t year = era * 400 + century * 100 + olympiad * 4 + rest + (month >= 10);

    *before_christ = year <= 0;
    out = sk_print_digits(out, (uint64_t)(year <= 0 ? 1 - year : year), 4);
    *out++ = '-';
    out = sk_print_digits(out, (month + 2) % 12 + 1, 2);
    *out++ = '-';
    return sk_print_digits(out, day + 1, 2);
}

char *sk_print_date(char *out, int32_t days) {
    if (days == INT32_MAX || days == -INT32_MAX) {
        return stpcpy(out, days < 0 ? "-infinity" : "infinity");
    }
    bool before_christ;
    out = print_day(out, days, &before_christ);
    return before_christ ? stpcpy(out, " BC") : out;
}

char *sk_print_time(char *out, uint64_t ticks, int64_t per_second) {
    uint64_t seconds = ticks / (uint64_t)per_second;
    uint64_t fraction = ticks % (uint64_t)per_second;
    out = sk_print_digits(out, seconds / 3600, 2);
    *out++ = ':';
    out = sk_print_digits(out, seconds / 60 % 60, 2);
    *out++ = ':';
    out = sk_print_digits(out, seconds % 60, 2);
    if (fraction != 0) {
        *out++ = '.';
        out = sk_print_digits(out, fraction * (uint64_t)(1000000000 / per_second), 9);
        while (out[-1] == '0') {
            out--;
        }
    }
    return out;
}

char *sk_print_timestamp(char *out, int64_t ticks, int64_t per_second) {
    if (ticks == INT64_MAX || ticks == -INT64_MAX) {
        return stpcpy(out, ticks < 0 ? "-infinity" : "infinity");
    }
    int64_t per_day = 86400 * per_second;
    bool before_christ;
    out = print_day(out, divide_down(ticks, per_day), &before_christ);
    *out++ = ' ';
    out = sk_print_time(out, (uint64_t)((ticks % per_day + per_day) % per_day), per_second);
    return before_christ ? stpcpy(out, " BC") : out;
}

char *sk_print_offset(char *out, int32_t seconds_east) {
    uint64_t seconds = (uint64_t)llabs(seconds_east);
    *out++ = seconds_east < 0 ? '-' : '+';
    out = sk_print_digits(out, seconds / 3600, 2);
    for (uint64_t unit = 3600; unit > 1 && seconds % unit != 0; unit /= 60) {
        *out++ = ':';
        out = sk_print_digits(out, seconds % unit / (unit / 60), 2);
    }
    return out;
}

char *sk_print_interval(char *out, int32_t months, int32_t days, int64_t microseconds) {
    const struct {
        int32_t count;
        const char *unit;
    } parts[] = {{months / 12, " year"}, {months % 12, " mon"}, {days, " day"}};
    const char *start = out;
    bool after_negative = false;
    for (size_t i = 0; i < SK_COUNT(parts); i++) {
        if (parts[i].count != 0) {
            out = stpcpy(out, out == start ? "" : after_negative && parts[i].count > 0 ? " +" : " ");
            out = stpcpy(sk_print_integer(out, parts[i].count), parts[i].unit);
            out = stpcpy(out, parts[i].count == 1 ? "" : "s");
            after_negative = parts[i].count < 0;
        }
    }
    if (microseconds == 0 && out != start) {
        return out;
    }
    out = stpcpy(out, out == start ? "" : " ");
    out = stpcpy(out, microseconds < 0 ? "-" : after_negative ? "+" : "");
    return sk_print_time(out, microseconds < 0 ? -(uint64_t)microseconds : (uint64_t)microseconds, 1000000);
}
