/* Any bytes are either refused as a sketch, or merge into one that gives a number. */
#include "skein/sketch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    uint32_t precision = data[0] % (SK_SKETCH_GREATEST_PRECISION + 2);
    uint8_t *registers = sk_allocate((size_t)1 << precision);
    sk_error error;
    if (sk_sketch_merge(registers, precision, (sk_bytes){data + 1, size - 1}, &error)) {
        uint64_t *hashes = memcpy(sk_allocate(size), data, size);
        double before = sk_sketch_estimate(registers, precision);
        sk_sketch_add(registers, precision, hashes, size / sizeof *hashes);
        double after = sk_sketch_estimate(registers, precision);
        if (!isfinite(after) || before < 0 || after < before * 0.999)
            abort();
        free(hashes);
    }
    free(registers);
    return 0;
}
