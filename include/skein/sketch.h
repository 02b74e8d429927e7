/* HyperLogLog distinct counts. A sketch of precision p is 2^p one-byte registers; all zeroes is empty. */
#ifndef SKEIN_SKETCH_H
#define SKEIN_SKETCH_H

#include "skein/error.h"

enum {
    SK_SKETCH_LEAST_PRECISION = 4,
    SK_SKETCH_GREATEST_PRECISION = 16
};

/* Adds DuckDB hash() values, skipping the hash of NULL. */
void sk_sketch_add(uint8_t *registers, uint32_t precision, const uint64_t *hashes, size_t count);
/* Register-wise maximum. Rejects, and changes nothing for, a sketch of another length or with impossible
 * registers. */
bool sk_sketch_merge(uint8_t *registers, uint32_t precision, sk_bytes other, sk_error *error) SK_CHECKED;
double sk_sketch_estimate(const uint8_t *registers, uint32_t precision);

#endif
