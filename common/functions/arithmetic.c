/* Division that fails on zero, and the arithmetic of a numeric that has no stated precision. */
#include "common/functions/call.h"

#include "skein/wire.h"

#include <math.h>
#include <openssl/bn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 magnitude;

enum {
    MOST_DIGITS = 38
};

static magnitude power_of_ten(int exponent) {
    magnitude power = 1;
    for (; exponent >= 9; exponent -= 9)
        power *= 1000000000;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

static magnitude magnitude_of(__int128 value) {
    return value < 0 ? -(magnitude)value : (magnitude)value;
}

static bool fail_zero(sk_invocation *call) {
    return sk_fail(&call->error, "22012", "division by zero");
}

static bool fail_range(sk_invocation *call) {
    sk_fail(&call->error, "22003", "numeric value out of range: at most %d digits fit before the point",
            MOST_DIGITS - SK_NUMERIC_SCALE);
    return sk_hint(&call->error, "Cast to double precision, or to a numeric with a precision and a scale.");
}

/* The quotient is wider than its operands, so that a checked cast follows and no quotient overflows here. */
static bool divide_integers(sk_invocation *call) {
    int64_t dividend = SK_ARGUMENT(call, 0, int64_t);
    int64_t divisor = SK_ARGUMENT(call, 1, int64_t);
    return divisor == 0 ? fail_zero(call)
                        : sk_return_exact(call, divisor == -1 ? -(__int128)dividend : dividend / divisor);
}

static bool modulo_integers(sk_invocation *call) {
    int64_t divisor = SK_ARGUMENT(call, 1, int64_t);
    return divisor == 0 ? fail_zero(call)
                        : sk_return_exact(call, divisor == -1 ? 0 : SK_ARGUMENT(call, 0, int64_t) % divisor);
}

static bool divide_doubles(sk_invocation *call) {
    double dividend = SK_ARGUMENT(call, 0, double);
    double divisor = SK_ARGUMENT(call, 1, double);
    if (divisor == 0 && !isnan(dividend))
        return fail_zero(call);
    SK_RESULT(call, double) = dividend / divisor;
    return true;
}

static BIGNUM *big_product(magnitude left, magnitude right, int exponent, BN_CTX *context) {
    BIGNUM *product = BN_CTX_get(context);
    BIGNUM *factor = BN_CTX_get(context);
    bool ok = factor != NULL && BN_native2bn((const uint8_t *)&left, sizeof left, product) != NULL &&
              BN_native2bn((const uint8_t *)&right, sizeof right, factor) != NULL &&
              BN_mul(product, product, factor, context);
    while (ok && exponent-- > 0)
        ok = BN_mul_word(product, 10);
    return ok ? product : NULL;
}

static bool scale_widely(magnitude left, magnitude right, int exponent, magnitude divisor, bool round,
                         magnitude *result) {
    BN_CTX *context = BN_CTX_new();
    if (context == NULL)
        return false;
    BN_CTX_start(context);
    BIGNUM *top = big_product(left, right, exponent, context);
    BIGNUM *bottom = big_product(divisor, 1, -exponent, context);
    BIGNUM *half = BN_CTX_get(context);
    bool ok = top != NULL && bottom != NULL && half != NULL && BN_rshift1(half, bottom) &&
              (!round || BN_add(top, top, half)) && BN_div(half, NULL, top, bottom, context) &&
              BN_bn2nativepad(half, (uint8_t *)result, sizeof *result) > 0;
    BN_CTX_end(context);
    BN_CTX_free(context);
    return ok;
}

/* Gives left * right * 10^exponent / divisor, with halves rounded away from zero, or else cut toward it. */
static bool return_scaled(sk_invocation *call, __int128 left, __int128 right, int exponent, __int128 divisor,
                          bool round) {
    magnitude top;
    magnitude bottom;
    magnitude result = 0;
    if (abs(exponent) <= MOST_DIGITS &&
        !__builtin_mul_overflow(magnitude_of(left), magnitude_of(right), &top) &&
        !__builtin_mul_overflow(top, power_of_ten(exponent), &top) &&
        !__builtin_mul_overflow(magnitude_of(divisor), power_of_ten(-exponent), &bottom) &&
        !__builtin_add_overflow(top, round ? bottom / 2 : 0, &top))
        result = top / bottom;
    else if (!scale_widely(magnitude_of(left), magnitude_of(right), exponent, magnitude_of(divisor), round,
                           &result))
        return fail_range(call);
    if (result >= power_of_ten(MOST_DIGITS))
        return fail_range(call);
    return sk_return_exact(call,
                           (left < 0) ^ (right < 0) ^ (divisor < 0) ? -(__int128)result : (__int128)result);
}

static bool divide_at_scale(sk_invocation *call, int scale) {
    __int128 dividend;
    __int128 divisor;
    if (!sk_exact_argument(call, 0, &dividend) || !sk_exact_argument(call, 1, &divisor))
        return false;
    int exponent = scale + call->arguments[1].scale - call->arguments[0].scale;
    return divisor == 0 ? fail_zero(call) : return_scaled(call, dividend, 1, exponent, divisor, scale > 0);
}

static bool divide_numerics(sk_invocation *call) {
    return divide_at_scale(call, SK_NUMERIC_SCALE);
}

static bool whole_quotient(sk_invocation *call) {
    return divide_at_scale(call, 0);
}

static bool multiply_numerics(sk_invocation *call) {
    __int128 left;
    __int128 right;
    return sk_exact_argument(call, 0, &left) && sk_exact_argument(call, 1, &right) &&
           return_scaled(call, left, right,
                         SK_NUMERIC_SCALE - call->arguments[0].scale - call->arguments[1].scale, 1, true);
}

static bool modulo_numerics(sk_invocation *call) {
    __int128 dividend;
    __int128 divisor;
    return sk_exact_argument(call, 0, &dividend) && sk_exact_argument(call, 1, &divisor) &&
           (divisor == 0 ? fail_zero(call) : sk_return_exact(call, dividend % divisor));
}

/* PostgreSQL keeps only the digits that the floating-point type is sure of, so 0.1 becomes 0.1 exactly. */
static bool return_digits(sk_invocation *call, double value, int digits) {
    if (!isfinite(value))
        return sk_fail(&call->error, SK_STATE_UNSUPPORTED, "a numeric cannot be NaN or infinite");
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    char *point = strchr(text, '.');
    memmove(point, point + 1, strlen(point));
    char *end;
    long long whole = strtoll(text, &end, 10);
    return return_scaled(call, whole, 1, (int)strtol(end + 1, NULL, 10) - (digits - 1) + SK_NUMERIC_SCALE, 1,
                         true);
}

static bool numeric_of_double(sk_invocation *call) {
    return return_digits(call, SK_ARGUMENT(call, 0, double), 15);
}

static bool numeric_of_float(sk_invocation *call) {
    return return_digits(call, SK_ARGUMENT(call, 0, float), 6);
}

static bool round_to_even(sk_invocation *call) {
    SK_RESULT(call, double) = rint(SK_ARGUMENT(call, 0, double));
    return true;
}

/* The zeroes that only fill out the fixed scale of an unconstrained numeric are left off. */
static bool text_of_numeric(sk_invocation *call) {
    __int128 value;
    if (!sk_exact_argument(call, 0, &value))
        return false;
    int scale = call->arguments[0].scale;
    for (bool filled = scale == SK_NUMERIC_SCALE; filled && scale > 0 && value % 10 == 0; scale--)
        value /= 10;
    char *text = sk_buffer_reserve(&call->out, SK_WIRE_TEXT_SIZE);
    call->out.size = (size_t)(sk_print_decimal(text, value < 0, magnitude_of(value), scale) - text);
    return true;
}

const sk_function sk_arithmetic_functions[] = {
    {"postgres_divide_integer", "ii:h", divide_integers, SK_MAY_FAIL},
    {"postgres_modulo_integer", "ii:h", modulo_integers, SK_MAY_FAIL},
    {"postgres_divide_float", "dd:d", divide_doubles, SK_MAY_FAIL},
    {"postgres_divide_numeric", "**:n", divide_numerics, SK_MAY_FAIL},
    {"postgres_div", "**:h", whole_quotient, SK_MAY_FAIL},
    {"postgres_multiply_numeric", "**:n", multiply_numerics, SK_MAY_FAIL},
    {"postgres_modulo_numeric", "nn:n", modulo_numerics, SK_MAY_FAIL},
    {"postgres_numeric", "d:n", numeric_of_double, SK_MAY_FAIL},
    {"postgres_numeric", "f:n", numeric_of_float, SK_MAY_FAIL},
    {"postgres_round", "d:d", round_to_even},
    {"postgres_numeric_text", "*:t", text_of_numeric},
    {0},
};
