/*
 * A value is reduced to its outline, in which each digit is a 9 but a leading 0. A column has few outlines,
 * so the patterns run once for each, and only the ranges of dates and times are checked for every value.
 */
#include "worker/source/text/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define GAP " |'|\xc2\xa0|\xe2\x80\xaf"
#define DIGITS                                                                                               \
    "([09]|\xef\xbc[\x90-\x99]|\xef\xbc\x8e)+((,|" GAP ")999)*([.,]9+)?" /* full-width ones too              \
                                                                          */
#define EXPONENT "[eE][-+]?9{1,3}"
#define MERIDIEM " ?[AaPp][Mm]"
#define ZONE "(Z| UTC| ?[-+]99(:?99)?)"
#define TIME "[09]9?:99(:99(\\.9+)?)?"
#define THEN_TIME "([ T]" TIME "(" MERIDIEM "|" ZONE ")?)?$"

static const struct {
    const char *pattern;
    uint32_t spelling;
} patterns[] = {
    {"^(t|f|[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$", SK_READS_BOOLEAN | SK_HAS_YES | SK_HAS_NO},
    {"^(T|yes|Yes|YES)$", SK_READS_BOOLEAN | SK_HAS_YES},
    {"^(F|no|No|NO)$", SK_READS_BOOLEAN | SK_HAS_NO},
    {"^-?([Nn][Aa][Nn]|[Ii]nf(inity)?|INF(INITY)?)$", SK_READS_POINT},
    {"^([-+]?0|-?9{1,18}|\\+9{1,6})$", SK_READS_BIGINT | SK_READS_HUGEINT | SK_READS_DECIMAL},
    {"^-?9{19,38}$", SK_READS_HUGEINT | SK_READS_DECIMAL | SK_HAS_MAGNITUDE},
    {"^[-+]?(0|9+)" EXPONENT "$", SK_READS_DECIMAL},
    {"^[-+]?((0|9+)\\.9*|\\.[09]+)(" EXPONENT ")?$", SK_READS_POINT | SK_READS_GROUPED},
    {"^[-+]?9{1,3}((,|" GAP ")999)+(\\.9*)?$", SK_READS_GROUPED},
    {"^[-+]?((0|9+)?,[09]+(" EXPONENT ")?|9{1,3}((\\.|" GAP ")999)+(,9*)?)$", SK_READS_COMMA},
    {"^[09]999(-99?-|/99?/)99?" THEN_TIME, SK_READS_ISO | SK_READS_DMY | SK_READS_MDY},
    {"^[09]9?(-99?-|/99?/)9999" THEN_TIME, SK_READS_DMY | SK_READS_MDY},
    {"^[09]9?/99?/99" THEN_TIME, SK_READS_DMY | SK_READS_MDY | SK_HAS_SHORT_YEAR},
    {"^[09]9?\\.99?\\.9999" THEN_TIME, SK_READS_DMY}, /* nobody who writes dots puts the month first */
    {"^([09]9?(,? |-)[A-Za-z]+|[A-Za-z]+(,? |-)[09]9?)(,? |-)9999" THEN_TIME, SK_READS_NAMED},
    {"^" TIME "(" MERIDIEM ")?$", SK_READS_TIME},
    {"^\\+?[09]+$", SK_HAS_CODE},
    {"^[-+(]?([$]|[^ -~]{1,3})? ?" DIGITS "[-)%]?( ?[^ -~]{1,3}| [A-Za-z$]{1,4})?$", SK_HAS_LIKENESS},
    {"^[09]9?[-/](99?|[A-Za-z]{3})[-/]99( .*)?$|^9999[-/.]99[-/.]99", SK_HAS_LIKENESS},
    /* These are tried only on a value that has a reading. */
    {"[09]", SK_HAS_DIGIT},
    {"\\.", SK_HAS_POINT},
    {"\\..*\\.", SK_HAS_POINTS},
    {",", SK_HAS_COMMA},
    {GAP, SK_HAS_GAP},
    {"[09][eE]|(9[^9]*){19}", SK_HAS_MAGNITUDE},
    {":", SK_HAS_TIME},
    {":.*" ZONE "$", SK_HAS_ZONE},
    {":.* [-+]|[ T]9+:99" ZONE "$", SK_HAS_ODD_ZONE},
    {MERIDIEM "$", SK_HAS_MERIDIEM},
};

enum {
    OUTLINE_SIZE = 60,
    MOST_LETTERS = 13, /* as in September, T and UTC */
    KNOWN_OUTLINES = 2048,
    NUMBERS = 6 /* the runs of digits that matter: a date's and a time's */
};

static regex_t compiled[SK_COUNT(patterns)];

static void compile(void) {
    for (size_t i = 0; i < SK_COUNT(patterns); i++)
        regcomp(&compiled[i], patterns[i].pattern, REG_EXTENDED | REG_NOSUB);
}

static uint32_t match(const char *outline, uint64_t hash) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local size_t count;
    static _Thread_local struct {
        uint64_t hash;
        uint32_t spelling;
    } known[KNOWN_OUTLINES];
    size_t slot = hash % KNOWN_OUTLINES;
    for (; known[slot].hash; slot = (slot + 1) % KNOWN_OUTLINES)
        if (known[slot].hash == hash)
            return known[slot].spelling;
    pthread_once(&once, compile);
    uint32_t spelling = 0;
    for (size_t i = 0; i < SK_COUNT(patterns) && (*patterns[i].pattern == '^' || (spelling & SK_READS_ANY));
         i++)
        spelling |= regexec(&compiled[i], outline, 0, NULL, 0) == 0 ? patterns[i].spelling : 0;
    known[slot].hash = hash;
    known[slot].spelling = spelling;
    if (++count % (KNOWN_OUTLINES * 3 / 4) == 0)
        memset(known, 0, sizeof known);
    return spelling;
}

static bool is_date(unsigned year, unsigned month, unsigned day) {
    static const unsigned lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
           day <= lengths[month - 1] + (month == 2 && leap);
}

/* In English, whole or in three letters. 0 if there is none. */
static unsigned month_in(const char *outline) {
    struct tm parts;
    const char *rest = strptime(outline + strspn(outline, "09, -"), "%b", &parts);
    return rest && !isalpha((unsigned char)*rest) ? (unsigned)parts.tm_mon + 1 : 0;
}

static uint32_t check_ranges(uint32_t spelling, const char *outline, const unsigned *numbers) {
    const unsigned *time = numbers + (spelling & SK_READS_TIME ? 0 : spelling & SK_READS_NAMED ? 2 : 3);
    if (time[0] > (spelling & SK_HAS_MERIDIEM ? 12 : 23) || time[1] > 59 || time[2] > 59)
        return 0;
    if (spelling & SK_READS_ISO)
        return is_date(numbers[0], numbers[1], numbers[2]) ? spelling : 0;
    if (spelling & SK_READS_NAMED)
        return is_date(numbers[1], month_in(outline), numbers[0]) ? spelling : 0;
    unsigned year = numbers[2] + (spelling & SK_HAS_SHORT_YEAR ? 2000 : 0);
    if (outline[1] == '/' || !is_date(2000 + numbers[0], numbers[1], numbers[2]))
        spelling |= SK_HAS_YEAR_LAST;
    return spelling & ~(is_date(year, numbers[1], numbers[0]) ? 0 : (uint32_t)SK_READS_DMY) &
           ~(is_date(year, numbers[0], numbers[1]) ? 0 : (uint32_t)SK_READS_MDY);
}

uint32_t sk_spelling(const char *value, size_t size) {
    char outline[OUTLINE_SIZE];
    unsigned numbers[NUMBERS + 1] = {0};
    unsigned number = 0;
    uint64_t hash = 1;
    if (size >= OUTLINE_SIZE)
        return 0;
    for (size_t i = 0, runs = 0, letters = 0; i < size;) {
        size_t start = i;
        for (number = 0; i < size && (unsigned)(value[i] - '0') <= 9; outline[i++] = '9')
            number = number * 10 + (unsigned)(value[i] - '0');
        if (i > start && runs == 0 && value[start] == '0')
            outline[start] = '0';
        numbers[SK_MIN(runs, NUMBERS)] = number;
        runs += i > start;
        hash = (hash ^ (i << 9 | (uint64_t)(runs == 1 && value[start] == '0') << 8 |
                        (i < size ? (unsigned char)value[i] : 0))) *
               0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
        if (i < size && (letters += (outline[i] = value[i]) >= 'A') > MOST_LETTERS)
            return 0;
        i++;
    }
    outline[size] = '\0';
    uint32_t spelling = match(outline, hash);
    if (spelling & (SK_READS_DATE | SK_READS_TIME))
        return check_ranges(spelling, outline, numbers);
    if (!(spelling & SK_HAS_MAGNITUDE))
        return spelling;
    bool has_exponent = strpbrk(outline, "eE") != NULL;
    memcpy(outline, value, size);
    errno = 0;
    if (spelling & SK_READS_HUGEINT)
        return strtoll(outline, NULL, 10) && errno == 0 ? spelling | SK_READS_BIGINT : spelling;
    return has_exponent && number > (strstr(outline, "e-") || strstr(outline, "E-") ? 324 : 307) ? 0
                                                                                                 : spelling;
}
