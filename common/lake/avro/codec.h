/* The compression of Avro blocks and of Iceberg's metadata files. */
#ifndef SKEIN_COMMON_LAKE_AVRO_CODEC_H
#define SKEIN_COMMON_LAKE_AVRO_CODEC_H

#include "skein/buffer.h"

/* Appends what `input` decompresses to. False if it is damaged, or would make `output` larger than `limit`.
 */
typedef bool (*sk_decompressor)(sk_bytes input, size_t limit, sk_buffer *output);

/* By Avro's name for it; or NULL. */
sk_decompressor sk_avro_codec(const char *name);
bool sk_gunzip(sk_bytes input, size_t limit, sk_buffer *output);

#endif
