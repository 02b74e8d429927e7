#include "skein/sketch.h"

#include <math.h>

/* What DuckDB's hash() gives for NULL, of any type. */
static const uint64_t NULL_HASH = 0xbf58476d1ce4e5b9;

void sk_sketch_add(uint8_t *registers, uint32_t precision, const uint64_t *hashes, size_t count) {
    /* The high bits pick a register, and the trailing zeroes of the others give the rank. */
    uint32_t rank_bits = 64 - precision;
    uint64_t stop = UINT64_C(1) << rank_bits;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hashes[i];
        int zeroes = __builtin_ctzll(hash | stop);
        uint8_t *slot = &registers[hash >> rank_bits];
        if (__builtin_expect(zeroes >= *slot, 0) && hash != NULL_HASH)
            *slot = (uint8_t)(zeroes + 1);
    }
}

bool sk_sketch_merge(uint8_t *registers, uint32_t precision, sk_bytes other, sk_error *error) {
    if (precision < SK_SKETCH_LEAST_PRECISION || precision > SK_SKETCH_GREATEST_PRECISION)
        return sk_fail(error, SK_STATE_CORRUPT, "a sketch cannot have precision %u", precision);
    size_t size = (size_t)1 << precision;
    if (other.size != size)
        return sk_fail(error, SK_STATE_CORRUPT, "a sketch of precision %u has %zu bytes, not %zu", precision,
                       size, other.size);
    uint8_t greatest = 0;
    for (size_t i = 0; i < size; i++)
        greatest = SK_MAX(greatest, other.data[i]);
    if (greatest > 65 - precision)
        return sk_fail(error, SK_STATE_CORRUPT, "a sketch of precision %u cannot hold the rank %u", precision,
                       greatest);
    for (size_t i = 0; i < size; i++)
        registers[i] = SK_MAX(registers[i], other.data[i]);
    return true;
}

/* Ertl's correction for the share of registers that are still zero: x + the sum of x^(2^k) 2^(k-1). */
static double empty_correction(double share) {
    double sum = share;
    for (int k = 0; k < 64 && share > 0; k++) {
        share *= share;
        sum += ldexp(share, k);
    }
    return sum;
}

/*
 * Otmar Ertl's improved estimator, which needs no table of biases and no switch to linear counting. His
 * second correction, for full registers, matters only near 2^64 keys and is left out.
 */
double sk_sketch_estimate(const uint8_t *registers, uint32_t precision) {
    size_t size = (size_t)1 << precision;
    uint32_t histogram[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < size; i++)
        histogram[registers[i]]++;
    if (histogram[0] == size)
        return 0;
    double count = (double)size;
    double sum = count * empty_correction(histogram[0] / count);
    for (int rank = 1; rank <= 64; rank++)
        sum += ldexp(histogram[rank], -rank);
    return count * count / (2 * M_LN2 * sum);
}
