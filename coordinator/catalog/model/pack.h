/* Puts a value and all that it points to into one block of the heap, since the catalog holds millions. */
#ifndef SKEIN_CATALOG_MODEL_PACK_H
#define SKEIN_CATALOG_MODEL_PACK_H

#include "skein/arena.h"

typedef struct sk_packer sk_packer;

/*
 * Calls `fill` twice: to measure, when the two functions below return NULL, and then to fill the block. The
 * block begins with what `fill` packs first, and is released with free().
 */
void *sk_pack_block(void (*fill)(sk_packer *packer, const void *model), const void *model);
/* Room in the block: a copy of `bytes`, or zeroes if that is NULL. */
void *sk_pack(sk_packer *packer, const void *bytes, size_t size);
const char *sk_pack_text(sk_packer *packer, const char *text); /* keeps NULL */

/* Either may be NULL. */
bool sk_texts_equal(const char *a, const char *b);

#endif
