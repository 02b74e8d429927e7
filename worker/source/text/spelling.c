#include "worker/source/text/spelling.h"

#include "skein/arena.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *at;
    const char *end;
} cursor;

static const struct {
    const char *word;
    uint32_t readings;
} words[] = {
    {"true", SK_READS_BOOLEAN}, {"false", SK_READS_BOOLEAN},   {"nan", SK_READS_POINT},
    {"inf", SK_READS_POINT},    {"-inf", SK_READS_POINT},      {"infinity", SK_READS_POINT},
    {"-nan", SK_READS_POINT},   {"-infinity", SK_READS_POINT},
};

/* A space, an apostrophe, a no-break space and a narrow one. */
static const char *const gaps[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf"};

static bool take(cursor *text, char wanted) {
    bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

static size_t take_digits(cursor *text) {
    const char *start = text->at;
    while (text->at < text->end && *text->at >= '0' && *text->at <= '9')
        text->at++;
    return (size_t)(text->at - start);
}

/* A number of `least` to `most` digits, or -1. */
static int take_number(cursor *text, size_t least, size_t most) {
    const char *start = text->at;
    size_t count = take_digits(text);
    if (count < least || count > most)
        return -1;
    int value = 0;
    while (start < text->at)
        value = value * 10 + (*start++ - '0');
    return value;
}

static bool take_below(cursor *text, size_t least_digits, int limit) {
    int value = take_number(text, least_digits, 2);
    return value >= 0 && value < limit;
}

static bool take_gap(cursor *text, uint32_t *traits) {
    for (size_t i = 0; i < SK_COUNT(gaps) && text->at < text->end; i++) {
        size_t size = strlen(gaps[i]);
        if ((size_t)(text->end - text->at) > size && memcmp(text->at, gaps[i], size) == 0) {
            text->at += size;
            *traits |= SK_HAS_GAP;
            return true;
        }
    }
    return false;
}

/* A leading zero marks a code, such as a postcode, which must stay text. `group` is 0 to allow no groups. */
static bool is_decimal(cursor text, char mark, char group, uint32_t *traits) {
    bool zero = text.at < text.end && *text.at == '0';
    size_t whole = take_digits(&text);
    if (zero && whole > 1)
        return false;
    if (group && !zero && whole >= 1 && whole <= 3) {
        for (; take(&text, group) || take_gap(&text, traits); whole += 3)
            if (take_digits(&text) != 3)
                return false;
    }
    size_t fraction = take(&text, mark) ? take_digits(&text) : 0;
    if (whole + fraction == 0)
        return false;
    if (whole > 18)
        *traits |= SK_HAS_MAGNITUDE;
    if (take(&text, 'e') || take(&text, 'E')) {
        *traits |= SK_HAS_MAGNITUDE;
        if (!take(&text, '-'))
            take(&text, '+');
        int exponent = take_number(&text, 1, 3);
        if (exponent < 0 || exponent > 324)
            return false;
    }
    return text.at == text.end;
}

static uint32_t integer_readings(const char *digits, size_t count, bool negative, uint32_t *traits) {
    const uint32_t decimal = SK_READS_POINT | SK_READS_GROUPED | SK_READS_COMMA;
    const char *greatest = negative ? "9223372036854775808" : "9223372036854775807";
    if ((*digits == '0' && count > 1) || count > 38)
        return 0;
    if (count < 19 || (count == 19 && memcmp(digits, greatest, count) <= 0))
        return SK_READS_BIGINT | SK_READS_HUGEINT | decimal;
    *traits |= SK_HAS_MAGNITUDE;
    return SK_READS_HUGEINT | decimal;
}

static uint32_t number_readings(cursor text, uint32_t *traits) {
    bool negative = take(&text, '-');
    bool positive = !negative && take(&text, '+');
    size_t size = (size_t)(text.end - text.at);
    cursor rest = text;
    if (size > 0 && take_digits(&rest) == size) /* +4930123456 is a telephone number */
        return positive && size > 6 ? 0 : integer_readings(text.at, size, negative, traits);

    *traits |=
        (memchr(text.at, '.', size) ? SK_HAS_POINT : 0) | (memchr(text.at, ',', size) ? SK_HAS_COMMA : 0);
    return (is_decimal(text, '.', 0, traits) ? SK_READS_POINT : 0) |
           (is_decimal(text, '.', ',', traits) ? SK_READS_GROUPED : 0) |
           (is_decimal(text, ',', '.', traits) ? SK_READS_COMMA : 0);
}

static bool is_date(int year, int month, int day) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
           day <= lengths[month - 1] + (month == 2 && leap);
}

static uint32_t take_date(cursor *text) {
    const char *start = text->at;
    int first = take_number(text, 1, 4);
    size_t first_digits = (size_t)(text->at - start);
    char separator = text->at < text->end ? *text->at++ : ' ';
    if (first < 0 || !strchr("-/.", separator))
        return 0;
    int second = take_number(text, 1, 2);
    if (!take(text, separator))
        return 0;
    if (first_digits == 4) {
        bool valid = separator != '.' && is_date(first, second, take_number(text, 1, 2));
        return valid ? SK_READS_ISO | SK_READS_DMY | SK_READS_MDY : 0;
    }
    int year = first_digits <= 2 ? take_number(text, 4, 4) : -1;
    /* Nobody who writes dates with dots puts the month first. */
    return (is_date(year, second, first) ? SK_READS_DMY : 0) |
           (is_date(year, first, second) && separator != '.' ? SK_READS_MDY : 0);
}

/* In English, whole or in three letters. 0 if there is none. */
static int take_month(cursor *text) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t length = 0;
    while (text->at + length < text->end && isalpha((unsigned char)text->at[length]))
        length++;
    for (size_t i = 0; i < SK_COUNT(months); i++) {
        if ((length == 3 || length == strlen(months[i])) && strncasecmp(text->at, months[i], length) == 0) {
            text->at += length;
            return (int)i + 1;
        }
    }
    return 0;
}

static bool take_separator(cursor *text) {
    bool comma = take(text, ',');
    return take(text, ' ') || (!comma && take(text, '-'));
}

static bool take_named_date(cursor *text) {
    int month = take_month(text);
    int day = !month || take_separator(text) ? take_number(text, 1, 2) : -1;
    if (!month && take_separator(text))
        month = take_month(text);
    return take_separator(text) && is_date(take_number(text, 4, 4), month, day);
}

static bool take_time(cursor *text, bool *has_seconds) {
    if (!take_below(text, 1, 24) || !take(text, ':') || !take_below(text, 2, 60))
        return false;
    *has_seconds = take(text, ':');
    return !*has_seconds || (take_below(text, 2, 60) && (!take(text, '.') || take_digits(text) > 0));
}

static bool take_zone(cursor *text) {
    if (take(text, 'Z'))
        return true;
    if (!take(text, '+') && !take(text, '-'))
        return false;
    size_t digits = take_digits(text);
    return digits == 4 || (digits == 2 && (!take(text, ':') || take_below(text, 2, 60)));
}

static uint32_t temporal_readings(cursor text, uint32_t *traits) {
    bool has_seconds = false;
    cursor time = text;
    if (take_time(&time, &has_seconds))
        return time.at == time.end ? SK_READS_TIME : 0;

    cursor named = text;
    uint32_t readings = take_date(&text);
    if (!readings && take_named_date(&named)) {
        readings = SK_READS_NAMED;
        text = named;
    }
    if (readings && text.at < text.end) {
        if (!(take(&text, ' ') || take(&text, 'T')) || !take_time(&text, &has_seconds))
            return 0;
        *traits |= SK_HAS_TIME;
    }
    bool zoned = text.at < text.end;
    *traits |= zoned ? SK_HAS_ZONE : SK_HAS_NO_ZONE;
    return !zoned || (has_seconds && take_zone(&text) && text.at == text.end) ? readings : 0;
}

uint32_t sk_spelling_readings(const char *start, const char *end, uint32_t *traits) {
    size_t size = (size_t)(end - start);
    if (end[-1] >= 'A') {
        for (size_t i = 0; i < SK_COUNT(words); i++)
            if (strlen(words[i].word) == size && strncasecmp(start, words[i].word, size) == 0)
                return words[i].readings;
    }
    cursor text = {start, end};
    uint32_t readings = number_readings(text, traits);
    *traits |= SK_HAS_DIGIT;
    return readings ? readings : temporal_readings(text, traits);
}
