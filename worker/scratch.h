/* A worker's own folder for temporary files. It is locked while the process lives, however that ends. */
#ifndef SKEIN_WORKER_SCRATCH_H
#define SKEIN_WORKER_SCRATCH_H

#include "skein/error.h"

typedef struct {
    char *path;
    int lock;
} sk_scratch;

/* Makes one in `parent`, or in the temporary folder for NULL, and removes those there that nobody holds. */
bool sk_scratch_create(sk_scratch *scratch, const char *parent, sk_error *error) SK_CHECKED;
/* Removes the folder. Does nothing to one that is all zeroes. */
void sk_scratch_destroy(sk_scratch *scratch);

#endif
