/* Deletion vectors, which Delta and Iceberg store in the same way. */
#ifndef SKEIN_WORKER_SOURCE_LAKE_VECTOR_H
#define SKEIN_WORKER_SOURCE_LAKE_VECTOR_H

#include "skein/error.h"

#include <roaring/roaring.h>

enum {
    SK_VECTOR_FRAME_BYTES = 8 /* a length before the bitmap, and a checksum after it */
};

/* Each gives the positions of the deleted rows, which must number `rows`. The caller frees them. */
roaring_bitmap_t *sk_vector_from_frame(sk_bytes frame, uint64_t rows, sk_error *error);
roaring_bitmap_t *sk_vector_from_z85(const char *text, size_t length, uint64_t rows, sk_error *error);

#endif
