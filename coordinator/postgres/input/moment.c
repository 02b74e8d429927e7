/* Dates and times. Fields may come in any order, and an all-numeric date that ends in its year is month
 * first. */
#include "coordinator/postgres/input/input.h"

#include "coordinator/session/zone.h"
#include "skein/buffer.h"
#include "skein/rows.h"
#include "skein/wire.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";

typedef struct {
    int value;
    size_t digits;
} number;

typedef struct {
    number numbers[3]; /* of the date, as they came */
    size_t count;
    int month; /* if it came as a name */
    bool before_christ;
    bool timed;
    int clock[3];
    const char *fraction; /* its digits */
    int fraction_digits;
    char meridiem;
    bool has_offset;
    int seconds_east;
    const char *zone; /* a name, for the engine to look up */
} moment;

/* In PostgreSQL an abbreviation is a fixed offset, whatever the season. */
static const struct {
    const char *name;
    int minutes_east;
} ABBREVIATIONS[] = {
    {"z", 0},      {"zulu", 0},   {"utc", 0},    {"gmt", 0},    {"wet", 0},    {"bst", 60},   {"cet", 60},
    {"cest", 120}, {"eet", 120},  {"eest", 180}, {"ist", 120},  {"msk", 180},  {"jst", 540},  {"kst", 540},
    {"aest", 600}, {"aedt", 660}, {"nzst", 720}, {"nzdt", 780}, {"est", -300}, {"edt", -240}, {"cst", -360},
    {"cdt", -300}, {"mst", -420}, {"mdt", -360}, {"pst", -480}, {"pdt", -420}, {"hst", -600},
};

static int value_of(const char *digits, size_t count) {
    int value = 0;
    while (count-- > 0)
        value = value * 10 + *digits++ - '0';
    return value;
}

static void read_fraction(const char **text, moment *self) {
    if (**text == '.') {
        self->fraction = ++*text;
        self->fraction_digits = (int)SK_MIN(strspn(*text, DIGITS), 9);
        *text += strspn(*text, DIGITS);
    }
}

/* HH[:MM[:SS]] or HHMM[SS]. */
static bool read_clock(const char **text, int clock[3]) {
    size_t run = strspn(*text, DIGITS);
    for (size_t i = 0; i < 3; i++) {
        size_t digits = run > 2 ? 2 - (i == 0 ? run % 2 : 0) : strspn(*text, DIGITS);
        if (digits == 0 || digits > 2 || run > 6)
            return false;
        clock[i] = value_of(*text, digits);
        *text += digits;
        if (run > 2 ? !isdigit((unsigned char)**text) : **text != ':' || i == 2)
            break;
        *text += run <= 2;
    }
    return clock[0] <= 24 && clock[1] < 60 && clock[2] <= 60;
}

static bool read_offset(const char **text, moment *self) {
    int sign = *(*text)++ == '-' ? -1 : 1;
    int clock[3] = {0};
    bool valid = !self->has_offset && read_clock(text, clock) && clock[0] < 16;
    self->has_offset = true;
    self->seconds_east = sign * (clock[0] * 3600 + clock[1] * 60 + clock[2]);
    return valid;
}

static size_t date_fields(const moment *self) {
    return self->count + (self->month != 0);
}

static bool read_number(const char **text, moment *self, bool time_only) {
    size_t digits = strspn(*text, DIGITS);
    if ((*text)[digits] == ':' || date_fields(self) == 3 ||
        (time_only && date_fields(self) == 0 && (digits == 6 || (digits == 4 && (*text)[4] != '-')))) {
        bool valid = !self->timed && (digits >= 4 || (*text)[digits] == ':') && read_clock(text, self->clock);
        self->timed = true;
        read_fraction(text, self);
        return valid;
    }
    if (date_fields(self) == 0 && (digits == 8 || digits == 6) && (*text)[digits] != '-') {
        self->numbers[0] = (number){value_of(*text, digits - 4), digits - 4};
        self->month = value_of(*text + digits - 4, 2);
        self->numbers[1] = (number){value_of(*text + digits - 2, 2), 0}; /* never the year */
        self->count = 2;
    } else if (digits <= 7) {
        self->numbers[self->count++] = (number){value_of(*text, digits), digits};
    }
    *text += digits;
    *text += date_fields(self) < 3 && **text != '\0' && strchr("-/.", **text) != NULL;
    return digits <= 8;
}

/* From 1, or 0. A name may be cut to three letters or more. */
static int find_name(const char *word, const char *const *names, size_t count) {
    for (size_t i = 0; strlen(word) >= 3 && i < count; i++)
        if (strncasecmp(word, names[i], strlen(word)) == 0)
            return (int)i + 1;
    return 0;
}

static bool read_zone(sk_arena *arena, const char **text, moment *self) {
    size_t length = strcspn(*text, " ");
    const char *name = sk_arena_text_n(arena, *text, length);
    *text += length;
    if (self->has_offset || self->zone != NULL)
        return false;
    self->has_offset = sk_zone_parse_offset(name, &self->seconds_east);
    for (size_t i = 0; i < SK_COUNT(ABBREVIATIONS); i++) {
        if (strcasecmp(name, ABBREVIATIONS[i].name) == 0) {
            self->has_offset = true;
            self->seconds_east = ABBREVIATIONS[i].minutes_east * 60;
        }
    }
    self->zone = self->has_offset ? NULL : name;
    return self->has_offset || strchr(name, '/') != NULL;
}

static bool read_word(sk_arena *arena, const char **text, moment *self) {
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const DAYS[] = {"sunday",   "monday", "tuesday", "wednesday",
                                       "thursday", "friday", "saturday"};
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    const char *word = sk_arena_text_n(arena, *text, length);
    int month = find_name(word, MONTHS, SK_COUNT(MONTHS));
    if (month != 0 && self->month == 0 && self->count < 3) {
        self->month = month;
        length += date_fields(self) < 3 && ((*text)[length] == '-' || (*text)[length] == '/');
    } else if (strcasecmp(word, "am") == 0 || strcasecmp(word, "pm") == 0) {
        self->meridiem = (char)tolower(word[0]);
    } else if (strcasecmp(word, "bc") == 0) {
        self->before_christ = true;
    } else if (strcasecmp(word, "t") != 0 && strcasecmp(word, "ad") != 0 &&
               find_name(word, DAYS, SK_COUNT(DAYS)) == 0) {
        return read_zone(arena, text, self);
    }
    *text += length;
    return true;
}

static bool read_moment(sk_arena *arena, const char *text, moment *self, bool time_only) {
    bool valid = true;
    while (valid && *(text += strspn(text, " \t\n,")) != '\0')
        valid = isdigit((unsigned char)*text)   ? read_number(&text, self, time_only)
                : isalpha((unsigned char)*text) ? read_word(arena, &text, self)
                                                : (*text == '+' || *text == '-') && read_offset(&text, self);
    if (self->meridiem != '\0') {
        valid &= self->timed && self->clock[0] <= 12;
        self->clock[0] = self->clock[0] % 12 + (self->meridiem == 'p' ? 12 : 0);
    }
    return valid && (time_only ? self->timed : date_fields(self) == 3);
}

static void add_date(sk_buffer *text, const moment *self) {
    const number *numbers = self->numbers;
    bool year_first = numbers[0].digits > 2 || numbers[1].digits == 0;
    number year = numbers[year_first ? 0 : self->count - 1];
    int month = self->month != 0 ? self->month : numbers[year_first].value;
    int day = numbers[self->count - (year_first ? 1 : 2)].value;
    if (year.digits <= 2 && !self->before_christ)
        year.value += year.value < 70 ? 2000 : 1900;
    sk_buffer_format(text, "%04d-%02d-%02d%s", year.value, month, day, self->before_christ ? " (BC)" : "");
}

const char *sk_input_moment(sk_arena *arena, uint32_t oid, const char *text) {
    bool time_only = oid == SK_OID_TIME || oid == SK_OID_TIMETZ;
    moment self = {0};
    if (!read_moment(arena, text, &self, time_only) || (oid == SK_OID_TIMETZ && self.zone != NULL))
        return NULL;
    sk_buffer result = {0};
    if (!time_only)
        add_date(&result, &self);
    if (oid != SK_OID_DATE)
        sk_buffer_format(&result, "%s%02d:%02d:%02d", time_only ? "" : " ", self.clock[0], self.clock[1],
                         self.clock[2]);
    if (oid != SK_OID_DATE && self.fraction_digits > 0)
        sk_buffer_format(&result, ".%.*s", self.fraction_digits, self.fraction);
    if ((oid == SK_OID_TIMESTAMPTZ || oid == SK_OID_TIMETZ) && self.has_offset) {
        char offset[SK_WIRE_TEXT_SIZE];
        sk_buffer_add(&result, offset, (size_t)(sk_print_offset(offset, self.seconds_east) - offset));
    } else if (oid == SK_OID_TIMESTAMPTZ && self.zone != NULL) {
        sk_buffer_format(&result, " %s", self.zone);
    }
    return sk_buffer_finish(&result, arena);
}
