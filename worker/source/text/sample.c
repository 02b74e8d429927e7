#include "worker/source/text/sample.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum {
    FIELD_IS_SILENT,
    FIELD_IS_GAP, /* blank, over numbers or dates */
    FIELD_IS_VALUE,
    FIELD_IS_NAME,
    FIELD_IS_EITHER,
    FIELD_KINDS,
} field_kind;

static const char *field_of(const sk_sample_row *at, size_t column) {
    return column < at->fields.count ? at->fields.items[column] : "";
}

sk_profile sk_sample_profile(const sk_sample *taken, size_t column, size_t header, size_t first, size_t end) {
    static const char *const nulls[] = {"n/a", "#n/a", "na", "null", "none", "-", "--", "?", "\\N"};
    const sk_sample_row *rows = taken->rows.items;
    sk_profile profile = {0};
    for (size_t i = first; i < end && profile.strays == 0; i++) {
        const char *field = field_of(&rows[i], column);
        for (size_t j = 0; j < SK_COUNT(nulls); j++)
            field = strcasecmp(field, nulls[j]) == 0 ? "" : field;
        if (i == header || strcmp(rows[i].text, rows[header].text) != 0)
            sk_profile_add(&profile, field, strlen(field), sk_member_text(taken->file->options, "null"), 0);
    }
    return profile;
}

static long year_in(const char *field) {
    long year = strlen(field) == 4 ? strtol(field, NULL, 10) : 0;
    return year >= 1900 && year <= 2100 ? year : 0;
}

/* Whether both are addresses or UUIDs, or differ only in their digits, as codes and prices do. */
static bool are_alike(const char *a, const char *b) {
    static const char *const kinds[] = {"?*@?*.?*", "?*://?*", "*-*-*-*-????????????"};
    static const char digits[] = "0123456789";
    for (size_t i = 0; i < SK_COUNT(kinds); i++)
        if (fnmatch(kinds[i], a, 0) == 0 && fnmatch(kinds[i], b, 0) == 0)
            return true;
    bool has_digits = strpbrk(a, digits) && strpbrk(b, digits);
    while (*(a += strspn(a, digits)) == *(b += strspn(b, digits)) && *a)
        a++, b++;
    return has_digits && *a == *b;
}

/* The first value in the column below a row that is not in a repeat of that row, or "". */
static const char *next_value(const sk_sample *taken, size_t index, size_t column) {
    const sk_sample_row *rows = taken->rows.items;
    for (size_t i = index + 1; i < taken->rows.count; i++)
        if (*field_of(&rows[i], column) && strcmp(rows[i].text, rows[index].text) != 0)
            return field_of(&rows[i], column);
    return "";
}

/* pandas leaves the column of its row numbers unnamed, but gives every row a number. */
static bool has_index(const sk_sample *taken, size_t header) {
    const sk_sample_row *rows = taken->rows.items;
    for (size_t i = header; i < taken->rows.count; i++)
        if (!*field_of(&rows[i], 0) != (strcmp(rows[i].text, rows[header].text) == 0))
            return false;
    return true;
}

/* What one field says about its row, given the column below it. */
static field_kind judge_field(const sk_sample *taken, size_t index, size_t column) {
    const char *field = field_of(&taken->rows.items[index], column);
    size_t count = taken->rows.count;
    sk_profile own = sk_sample_profile(taken, column, index, index, index + 1);
    sk_profile below = sk_sample_profile(taken, column, index, index + 1, count);
    sk_profile both = sk_sample_profile(taken, column, index, index, count);
    const char *next = next_value(taken, index, column);
    bool is_letter = isalpha((unsigned char)*field) && !field[1]; /* t and f are booleans, and names too */
    if (!sk_profile_is_typed(&below))
        return (sk_profile_is_typed(&own) && !is_letter) || are_alike(field, next) ? FIELD_IS_VALUE
                                                                                   : FIELD_IS_SILENT;
    if (own.fitting + own.strays == 0)
        return column == 0 && has_index(taken, index) ? FIELD_IS_SILENT : FIELD_IS_GAP;
    if (sk_profile_is_typed(&both))
        return FIELD_IS_VALUE;
    /* Over numbers, 01 names a month, 01234 is a postcode like 12345, and 001 may be either. */
    if (strlen(field) <= 2 || !are_alike(field, next))
        return FIELD_IS_NAME;
    return strlen(field) == strlen(next) ? FIELD_IS_VALUE : FIELD_IS_EITHER;
}

/* Years that follow one another, over other numbers, are names. */
sk_first_row sk_sample_judge_row(const sk_sample *taken, size_t index) {
    const sk_sample_row *first = &taken->rows.items[index];
    size_t kinds[FIELD_KINDS] = {0};
    size_t years = 0;
    for (size_t i = 0; i < first->fields.count; i++) {
        kinds[judge_field(taken, index, i)]++;
        long year = year_in(field_of(first, i));
        years += year && (index + 1 == taken->rows.count || !year_in(field_of(first + 1, i))) &&
                 (years == 0 || labs(year - year_in(field_of(first, i - 1))) == 1);
    }
    if (kinds[FIELD_IS_NAME] == 0 && (years < 2 || years != kinds[FIELD_IS_VALUE])) {
        if (kinds[FIELD_IS_VALUE] + kinds[FIELD_IS_GAP] > 0)
            return SK_FIRST_IS_ROW;
        return kinds[FIELD_IS_EITHER] > 0 ? SK_FIRST_IS_UNCLEAR : SK_FIRST_MAY_BE_HEADER;
    }
    if (kinds[FIELD_IS_VALUE] > years)
        return SK_FIRST_IS_UNCLEAR;
    return kinds[FIELD_IS_NAME] + years > 1 ? SK_FIRST_IS_PLAINLY_HEADER : SK_FIRST_IS_HEADER;
}
