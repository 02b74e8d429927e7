/* Numbers as text, without printf on the common paths. */
#include "skein/wire.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

static const uint64_t POWERS[] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
    10000000000000000000U,
};
enum {
    LARGEST_POWER = 19
};

static wide power_of_ten(int exponent) {
    return exponent <= LARGEST_POWER ? POWERS[exponent]
                                     : (wide)POWERS[LARGEST_POWER] * POWERS[exponent - LARGEST_POWER];
}

char *sk_print_digits(char *out, uint64_t value, int width) {
    while (width <= LARGEST_POWER && value >= POWERS[width]) {
        width++;
    }
    for (int i = width - 1; i >= 0; i--) {
        out[i] = (char)('0' + value % 10);
        value /= 10;
    }
    return out + width;
}

char *sk_print_integer(char *out, int64_t value) {
    if (value < 0) {
        *out++ = '-';
    }
    return sk_print_digits(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

static char *print_wide(char *out, wide value, int width) {
    if (value <= UINT64_MAX) {
        return sk_print_digits(out, (uint64_t)value, width);
    }
    out = print_wide(out, value / POWERS[LARGEST_POWER], SK_MAX(width - LARGEST_POWER, 1));
    return sk_print_digits(out, (uint64_t)(value % POWERS[LARGEST_POWER]), LARGEST_POWER);
}

char *sk_print_decimal(char *out, bool negative, wide magnitude, int scale) {
    if (negative) {
        *out++ = '-';
    }
    char *end = print_wide(out, magnitude, scale + 1);
    if (scale == 0) {
        return end;
    }
    for (char *digit = end; digit > end - scale; digit--) {
        digit[0] = digit[-1];
    }
    end[-scale] = '.';
    return end + 1;
}

/* `sure` digits always survive a trip through the type, and `enough` digits always identify a value. */
typedef struct {
    int mantissa_bits;
    int sure;
    int enough;
} real_shape;

/*
 * For 1e-4 <= |value| < 10^sure, where value * 10^scale is exact in 128 bits. Takes the first scale at which
 * the rounded decimal is nearer to the value than to either of its neighbours. Returns NULL if there is none.
 */
static char *print_fixed(char *out, double value, real_shape shape) {
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(fabs(value), &exponent) * (double)(1ULL << shape.mantissa_bits));
    int shift = shape.mantissa_bits - exponent;
    /* Below a power of two, the neighbour is twice as near. */
    unsigned margin = (mantissa & (mantissa - 1)) == 0 ? 4 : 2;
    int whole_digits = (int)floor(log10(fabs(value))) + 1;
    for (int scale = SK_MAX(shape.sure - whole_digits, 0); scale <= shape.enough - whole_digits; scale++) {
        wide scaled = mantissa * power_of_ten(scale);
        wide rounded = (scaled + ((wide)1 << (shift - 1))) >> shift;
        wide back = rounded << shift;
        if ((back > scaled ? back - scaled : scaled - back) * margin < power_of_ten(scale)) {
            uint64_t digits = (uint64_t)rounded;
            int kept = scale;
            for (; kept > 0 && digits % 10 == 0; kept--) {
                digits /= 10;
            }
            return sk_print_decimal(out, value < 0, digits, kept);
        }
    }
    return NULL;
}

static char *print_real(char *out, double value, real_shape shape) {
    if (!isfinite(value)) {
        return stpcpy(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    }
    if (value == 0) {
        return stpcpy(out, signbit(value) ? "-0" : "0");
    }
    bool moderate = fabs(value) >= 1e-4 && fabs(value) < (double)POWERS[shape.sure];
    char *end = moderate ? print_fixed(out, value, shape) : NULL;
    for (int digits = shape.sure; end == NULL; digits++) {
        int length = snprintf(out, SK_WIRE_TEXT_SIZE, "%.*g", digits, value);
        double read = shape.mantissa_bits == 24 ? strtof(out, NULL) : strtod(out, NULL);
        end = read == value || digits == shape.enough ? out + length : NULL;
    }
    return end;
}

char *sk_print_double(char *out, double value) {
    return print_real(out, value, (real_shape){53, 15, 17});
}

char *sk_print_float(char *out, float value) {
    return print_real(out, value, (real_shape){24, 6, 9});
}

char *sk_print_hex(char *out, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return out;
}

char *sk_print_uuid(char *out, const uint8_t bytes[16]) {
    static const size_t GROUPS[] = {4, 2, 2, 2, 6};
    for (size_t i = 0; i < SK_COUNT(GROUPS); bytes += GROUPS[i++]) {
        if (i > 0) {
            *out++ = '-';
        }
        out = sk_print_hex(out, bytes, GROUPS[i]);
    }
    return out;
}
