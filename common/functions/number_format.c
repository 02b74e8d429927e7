/* to_char of a number, and to_number, in the C locale. A numeric comes and goes as text, so no digit is lost.
 */
#include "common/functions/call.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A pattern as one letter for each keyword: 9 0 . , S L V, m (MI), p (PL), g (SG), < (PR), r, t, e, or x
 * (text). */
typedef struct {
    char code;
    const char *text;
    size_t size;
} field;

typedef struct {
    SK_LIST(field) fields;
    int whole;      /* digits before the point, with those after a V */
    int fraction;   /* digits after it */
    int shift;      /* digits after a V */
    int first_zero; /* the digits from here on are written even if they are leading zeroes */
    int last_zero;
    bool has[128];
    bool unpadded;
    bool leading_sign;
} layout;

static void count_digit(layout *self, char digit) {
    int place = self->whole + self->fraction;
    self->first_zero = digit == '0' ? SK_MIN(self->first_zero, place) : self->first_zero;
    self->last_zero = digit == '0' ? place : self->last_zero;
    self->shift += self->has['V'];
    ++*(self->has['.'] ? &self->fraction : &self->whole);
}

static layout read_layout(sk_arena *arena, const char *at) {
    static const struct {
        const char *keyword;
        char code;
    } keywords[] = {{"9", '9'},    {"0", '0'},  {".", '.'},  {"D", '.'},  {",", ','},
                    {"G", ','},    {"SG", 'g'}, {"S", 'S'},  {"L", 'L'},  {"V", 'V'},
                    {"MI", 'm'},   {"PL", 'p'}, {"PR", '<'}, {"RN", 'r'}, {"TH", 't'},
                    {"EEEE", 'e'}, {"FM", 'F'}, {"B", 'B'},  {"C", 'B'}};
    layout self = {.first_zero = INT32_MAX, .last_zero = -1};
    for (bool quoted = false; *at != '\0';) {
        if (*at == '"') {
            quoted = !quoted;
            at++;
            continue;
        }
        at += at[0] == '\\' && (quoted ? at[1] != '\0' : at[1] == '"');
        field found = {'x', at, (size_t)(sk_next_character(at) - at)};
        for (size_t i = 0; !quoted && found.code == 'x' && i < SK_COUNT(keywords); i++)
            if (toupper((unsigned char)*at) == keywords[i].keyword[0] &&
                strncasecmp(at, keywords[i].keyword, strlen(keywords[i].keyword)) == 0)
                found = (field){keywords[i].code, at, strlen(keywords[i].keyword)};
        if (found.code == '9' || found.code == '0')
            count_digit(&self, found.code);
        self.leading_sign |= found.code == 'S' && self.whole + self.fraction == 0;
        self.has[(int)found.code] = true;
        SK_PUSH(arena, self.fields, found);
        at += found.size;
    }
    self.unpadded = self.has['F'];
    return self;
}

/* The digits of a number times ten to `exponent`, rounded to a whole number, with no leading zero. */
static char *scaled_digits(sk_arena *arena, const char *number, long exponent) {
    number += *number == '-';
    long whole = (long)strspn(number, "0123456789");
    long length = (long)strspn(number, "0123456789.");
    long count = length - (length > whole);
    long kept =
        whole + exponent +
        (number[length] == 'e' ? SK_MAX(SK_MIN(strtol(number + length + 1, NULL, 10), 400), -400) : 0);
    char *digits = sk_arena_allocate(arena, (size_t)SK_MAX(kept, 0) + 2);
    memset(digits, '0', (size_t)SK_MAX(kept, 0) + 1);
    for (long i = 0; i < kept && i < count; i++)
        digits[i + 1] = number[i + (i >= whole)];
    bool carry = kept >= 0 && kept < count && number[kept + (kept >= whole)] >= '5';
    for (long i = kept; carry; i--) {
        carry = digits[i] == '9';
        digits[i] = (char)(carry ? '0' : digits[i] + 1);
    }
    return digits + strspn(digits, "0");
}

typedef struct {
    const layout *pattern;
    sk_buffer *out;
    const char *digits;
    int blank; /* how many places come before the digits */
    int start; /* the first place that is written */
    int end;   /* and the one after the last */
    bool negative;
    bool has_sign; /* the sign that clings to the first digit has been written */
} writer;

static void add_padding(const writer *self) {
    sk_buffer_add(self->out, " ", !self->pattern->unpadded);
}

static void add_sign(const writer *self, bool shown, const char *sign) {
    if (shown)
        sk_buffer_add_text(self->out, sign);
    else
        add_padding(self);
}

static void add_clinging_sign(writer *self) {
    const bool *has = self->pattern->has;
    if (self->has_sign)
        return;
    self->has_sign = true;
    if (self->pattern->leading_sign)
        sk_buffer_add_text(self->out, self->negative ? "-" : "+");
    else if (!has['S'] && !has['m'] && !has['g'])
        add_sign(self, self->negative, has['<'] ? "<" : "-");
}

static void add_digit(writer *self, int place) {
    if (place < self->start) {
        add_padding(self);
    } else if (place < self->end) {
        add_clinging_sign(self);
        sk_buffer_add(self->out,
                      self->blank < 0       ? "#"
                      : place < self->blank ? "0"
                                            : &self->digits[place - self->blank],
                      1);
    }
}

static void add_field(writer *self, const field *each, int place) {
    const layout *pattern = self->pattern;
    size_t count = strlen(self->digits);
    switch (each->code) {
    case '.':
        add_clinging_sign(self);
        sk_buffer_add_text(self->out, ".");
        break;
    case ',':
        add_sign(self, place > self->start, ",");
        break;
    case 'S':
    case 'g':
        if (each->code == 'g' || !pattern->leading_sign)
            sk_buffer_add_text(self->out, self->negative ? "-" : "+");
        break;
    case 'm':
    case 'p':
        add_sign(self, self->negative == (each->code == 'm'), self->negative ? "-" : "+");
        break;
    case '<':
        add_sign(self, self->negative, ">");
        break;
    case 't':
        if (!self->negative && !pattern->has['.'] && self->blank >= 0)
            sk_buffer_add_text(self->out,
                               sk_ordinal_suffix(strtoul(self->digits + count - SK_MIN(count, 2), NULL, 10),
                                                 each->text[0] == 'T'));
        break;
    case 'L':
    case 'x':
        sk_buffer_add(self->out, each->code == 'L' ? " " : each->text, each->size);
        break;
    default:
        break;
    }
}

static void add_fixed(sk_invocation *call, const layout *pattern, const char *number) {
    int places = pattern->whole + pattern->fraction;
    writer self = {pattern, &call->out,
                   scaled_digits(call->arena, number, pattern->fraction + pattern->shift)};
    self.negative = *number == '-' && self.digits[0] != '\0';
    self.blank = isdigit((unsigned char)number[*number == '-']) ? places - (int)strlen(self.digits) : -1;
    self.end = places;
    while (pattern->unpadded && self.blank >= 0 &&
           self.end > SK_MAX(pattern->whole, pattern->last_zero + 1) &&
           (self.end <= self.blank || self.digits[self.end - 1 - self.blank] == '0'))
        self.end--;
    /* A number with no whole part shows a zero only if it would otherwise show no digit. */
    int last_start = pattern->whole - (self.end == pattern->whole);
    self.start = SK_MAX(SK_MIN(SK_MIN(self.blank, pattern->first_zero), last_start), 0);
    int place = 0;
    SK_EACH (each, pattern->fields) {
        if (each->code == '9' || each->code == '0')
            add_digit(&self, place++);
        else
            add_field(&self, each, place);
    }
}

static void add_roman(sk_invocation *call, const layout *pattern, const char *number) {
    enum {
        WIDTH = 15
    };
    double value = round(strtod(number, NULL));
    sk_buffer numeral = {0};
    bool upper = strchr(sk_text_argument(call, 1), 'R') != NULL;
    if (value >= 1 && value <= 3999)
        sk_add_roman(&numeral, (unsigned)value, upper);
    sk_buffer_format(&call->out, "%*s", pattern->unpadded ? 0 : WIDTH,
                     numeral.size > 0 ? sk_buffer_text(&numeral) : "###############");
    sk_buffer_free(&numeral);
}

static bool format_number(sk_invocation *call) {
    layout pattern = read_layout(call->arena, sk_text_argument(call, 1));
    bool floating = call->arguments[0].storage == DUCKDB_TYPE_DOUBLE;
    const char *number = !floating ? sk_text_argument(call, 0)
                         : pattern.has['e']
                             ? sk_arena_format(call->arena, "%.17e", SK_ARGUMENT(call, 0, double))
                             : sk_arena_format(call->arena, "%.*f", pattern.fraction + pattern.shift,
                                               SK_ARGUMENT(call, 0, double));
    if (pattern.has['e'])
        sk_buffer_format(&call->out, "% .*Le", pattern.fraction, strtold(number, NULL));
    else
        (pattern.has['r'] ? add_roman : add_fixed)(call, &pattern, number);
    return true;
}

/* Each digit of the pattern takes one character, and any other field skips one that is not part of a number.
 */
static bool parse_number(sk_invocation *call) {
    layout pattern = read_layout(call->arena, sk_text_argument(call, 1));
    const char *at = sk_text_argument(call, 0);
    bool negative = false;
    bool pointed = false;
    int fraction = 0;
    if (pattern.has['r'] || pattern.has['e'])
        return sk_fail(&call->error, SK_STATE_UNSUPPORTED, "\"RN\" and \"EEEE\" are not supported for input");
    sk_buffer_add_text(&call->out, "+0");
    size_t digits = 0;
    SK_EACH (each, pattern.fields) {
        if (strchr("90.", each->code) == NULL) {
            bool sign = strchr("Smpg<", each->code) != NULL && (*at == '-' || *at == '+');
            negative |= sign && *at == '-';
            if (sign || (each->code == ','
                             ? *at == ','
                             : strchr("Lxt", each->code) != NULL && strchr("0123456789.,+-", *at) == NULL))
                at = sk_next_character(at);
            continue;
        }
        at += *at == ' ';
        if (digits == 0 && (*at == '-' || *at == '+' || (*at == '<' && pattern.has['<'])))
            negative = *at++ != '+';
        bool point = *at == '.' && pattern.has['.'] && !pointed;
        if (point || (isdigit((unsigned char)*at) && (!pointed || fraction++ < pattern.fraction))) {
            sk_buffer_add(&call->out, at, 1);
            digits += !point;
        }
        negative |= *at == '-' && (pattern.has['S'] || pattern.has['m']);
        pointed |= point;
        at = sk_next_character(at);
    }
    call->out.data[0] = negative ? '-' : '+';
    sk_buffer_format(&call->out, "e-%d", pattern.shift);
    return digits > 0 || sk_fail(&call->error, "22P02", "invalid input syntax for type numeric: \"%s\"",
                                 sk_text_argument(call, 0));
}

const sk_function sk_number_format_functions[] = {
    {"postgres_format_number", "tt:t", format_number},
    {"postgres_format_number", "dt:t", format_number},
    {"postgres_parse_number", "tt:t", parse_number, SK_MAY_FAIL},
    {0},
};
