#include "coordinator/postgres/input/input.h"

#include "skein/wire.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

enum {
    DAYS_IN_A_MONTH = 30
};

/* A long double holds every 64-bit integer, so overflow is checked once, at the end. */
typedef struct {
    long double months;
    long double days;
    long double microseconds;
} span;

typedef struct {
    const char *names; /* each between spaces */
    int months;
    int days;
    int64_t microseconds;
} unit;

static const unit UNITS[] = {
    {" us usec usecs usecond useconds microsecond microseconds ", .microseconds = 1},
    {" ms msec msecs msecond mseconds millisecond milliseconds ", .microseconds = 1000},
    {" s sec secs second seconds ", .microseconds = SECOND},
    {" m min mins minute minutes ", .microseconds = MINUTE},
    {" h hr hrs hour hours ", .microseconds = HOUR},
    {" d day days ", .days = 1},
    {" w week weeks ", .days = 7},
    {" mon mons month months ", .months = 1},
    {" y yr yrs year years ", .months = 12},
    {" dec decs decade decades ", .months = 120},
    {" c cent century centuries ", .months = 1200},
    {" mil mils millennium millennia ", .months = 12000},
};

static const unit *find_unit(const char *name, size_t length) {
    for (size_t i = 0; length > 0 && i < SK_COUNT(UNITS); i++)
        for (const char *at = UNITS[i].names + 1; *at != '\0'; at = strchr(at, ' ') + 1)
            if (strncasecmp(at, name, length) == 0 && at[length] == ' ')
                return &UNITS[i];
    return NULL;
}

/* A fraction of a month spills into days, and of a day into the time; one of a year stops at months. */
static void add(span *sum, long double amount, const unit *of) {
    long double months = of->months > 1 ? rintl(amount * of->months) : truncl(amount * of->months);
    long double days = of->months == 1 ? (amount - months) * DAYS_IN_A_MONTH : amount * of->days;
    long double whole_days = truncl(days + copysignl(1e-13L, days));
    sum->months += months;
    sum->days += whole_days;
    sum->microseconds +=
        rintl((days - whole_days) * SK_DAY_MICROSECONDS + amount * (long double)of->microseconds);
}

static void add_named(span *sum, long double amount, const char *name) {
    add(sum, amount, find_unit(name, strlen(name)));
}

/* Digits with perhaps a point, and no exponent. */
static bool read_unsigned(const char **text, long double *number) {
    char digits[64] = {0};
    size_t length = strspn(*text, "0123456789.");
    memcpy(digits, *text, SK_MIN(length, sizeof digits - 1));
    char *end;
    *number = strtold(digits, &end);
    *text += length;
    return length > 0 && end == digits + length;
}

static int read_sign(const char **text) {
    int sign = **text == '-' ? -1 : 1;
    if (**text == '-' || **text == '+')
        *text += 1 + strspn(*text + 1, " ");
    return sign;
}

/* What follows the first number of H:M, H:M:S or M:S.fraction. */
static bool read_clock(const char **text, int sign, long double first, span *sum) {
    long double parts[3] = {first};
    size_t count = 1;
    bool pointed = false;
    for (; count < 3 && **text == ':'; count++) {
        const char *start = ++*text;
        if (!read_unsigned(text, &parts[count]) || parts[count] > 60)
            return false;
        pointed = memchr(start, '.', (size_t)(*text - start)) != NULL;
    }
    static const char *const NAMES[] = {"hour", "minute", "second"};
    for (size_t i = 0; i < count; i++)
        add_named(sum, sign * parts[i], NAMES[i + (count == 2 && pointed)]);
    return true;
}

static size_t letters(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    return length;
}

/* A number without a unit is days before a time, and seconds at the end. */
static bool read_field(const char **text, span *sum) {
    int sign = read_sign(text);
    long double number;
    long double months;
    if (!read_unsigned(text, &number))
        return false;
    if (**text == ':')
        return read_clock(text, sign, number, sum);
    if (**text == '-') {
        ++*text;
        if (!read_unsigned(text, &months) || months >= 12)
            return false;
        add_named(sum, sign * (number * 12 + months), "month");
        return true;
    }
    *text += strspn(*text, " ");
    size_t length = letters(*text);
    const char *after_next = *text + strspn(*text, "+-0123456789");
    const unit *of = length > 0           ? find_unit(*text, length)
                     : **text == '\0'     ? find_unit("s", 1)
                     : *after_next == ':' ? find_unit("d", 1)
                                          : NULL;
    *text += length;
    if (of != NULL)
        add(sum, sign * number, of);
    return of != NULL;
}

static bool read_fields(const char *text, span *sum) {
    static const char BETWEEN[] = " \t\n,@";
    text += strspn(text, BETWEEN);
    do {
        if (!read_field(&text, sum))
            return false;
        text += strspn(text, BETWEEN);
    } while (*text != '\0' && strncasecmp(text, "ago", 3) != 0);
    if (*text != '\0')
        *sum = (span){-sum->months, -sum->days, -sum->microseconds};
    return *text == '\0' || text[3 + strspn(text + 3, BETWEEN)] == '\0';
}

/* P1Y2M3DT4H5M6S, or P0001-02-03T04:05:06. */
static bool read_iso(const char *text, span *sum) {
    static const char *const NAMES[2][4] = {{"year", "month", "day", "week"}, {"hour", "minute", "second"}};
    static const char *const DESIGNATORS[] = {"YMDW", "HMS"};
    size_t place = 0;
    for (bool time = false; *text != '\0';) {
        if (*text == 'T' && !time) {
            time = true;
            place = 0;
            text++;
            continue;
        }
        int sign = read_sign(&text);
        long double number;
        if (!read_unsigned(&text, &number))
            return false;
        const char *designator = *text == '\0' ? NULL : strchr(DESIGNATORS[time], *text);
        bool separated = *text == (time ? ':' : '-');
        if (designator == NULL &&
            (place == 3 || (!separated && (place == 0 || (*text != '\0' && *text != 'T')))))
            return false;
        add_named(sum, sign * number,
                  NAMES[time][designator ? (size_t)(designator - DESIGNATORS[time]) : place++]);
        text += designator != NULL || separated;
    }
    return true;
}

const char *sk_input_interval(sk_arena *arena, const char *text) {
    span sum = {0};
    if (!(text[0] == 'P' && text[1] != '\0' ? read_iso(text + 1, &sum) : read_fields(text, &sum)) ||
        fabsl(sum.months) > INT32_MAX || fabsl(sum.days) > INT32_MAX || fabsl(sum.microseconds) > INT64_MAX)
        return NULL;
    return sk_arena_format(arena, "%d months %d days %" PRId64 " microseconds", (int)sum.months,
                           (int)sum.days, (int64_t)sum.microseconds);
}
