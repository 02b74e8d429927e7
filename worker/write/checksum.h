/* The checksum of a written file: the XXH3 128-bit hash of its bytes, as 32 hexadecimal digits. */
#ifndef SKEIN_WORKER_WRITE_CHECKSUM_H
#define SKEIN_WORKER_WRITE_CHECKSUM_H

#include "skein/error.h"

const char *sk_file_checksum(sk_arena *arena, const char *path, sk_error *error);

#endif
