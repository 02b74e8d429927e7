#include "skein/lake.h"

#include "skein/wire.h"

#include <string.h>

static const char alphabet[] =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

bool sk_z85_decode(const char *text, size_t length, uint8_t *bytes) {
    for (size_t group = 0; group < length / 5; group++) {
        uint64_t word = 0;
        for (size_t i = 0; i < 5; i++) {
            const char *letter = memchr(alphabet, *text++, sizeof alphabet - 1);
            if (!letter)
                return false;
            word = word * strlen(alphabet) + (uint64_t)(letter - alphabet);
        }
        if (word > UINT32_MAX)
            return false;
        sk_wire_store((char *)bytes + group * 4, word, 4);
    }
    return length % 5 == 0;
}

static uint32_t rotate(uint32_t bits, int by) {
    return bits << by | bits >> (32 - by);
}

/* The hash is the 32-bit MurmurHash3 for x86, with the seed 0. */
uint32_t sk_iceberg_bucket(sk_bytes value, uint32_t buckets) {
    uint32_t hash = 0;
    for (size_t at = 0; at < value.size; at += 4) {
        uint32_t word = 0;
        memcpy(&word, value.data + at, SK_MIN(value.size - at, 4));
        hash ^= rotate(word * 0xcc9e2d51, 15) * 0x1b873593;
        if (value.size - at >= 4)
            hash = rotate(hash, 13) * 5 + 0xe6546b64;
    }
    hash ^= (uint32_t)value.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return ((hash ^ hash >> 16) & INT32_MAX) % buckets;
}
