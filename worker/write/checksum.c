#include "worker/write/checksum.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    PIECE_SIZE = 256 << 10
};

const char *sk_file_checksum(sk_arena *arena, const char *path, sk_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        sk_fail_system(error, "cannot open %s", path);
        return NULL;
    }
    XXH3_state_t *state = XXH3_createState();
    char *piece = sk_reallocate(NULL, PIECE_SIZE);
    ssize_t size;
    XXH3_128bits_reset(state);
    while ((size = read(descriptor, piece, PIECE_SIZE)) > 0)
        XXH3_128bits_update(state, piece, (size_t)size);
    if (size < 0)
        sk_fail_system(error, "cannot read %s", path);
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    free(piece);
    XXH3_freeState(state);
    close(descriptor);
    return size < 0 ? NULL : sk_arena_format(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}
