/* Values in PostgreSQL's binary format. */
#ifndef SKEIN_POSTGRES_DECODE_H
#define SKEIN_POSTGRES_DECODE_H

#include "skein/buffer.h"
#include "skein/error.h"

/* Appends the text form of a value in binary format. For bytea, that is the hex form. */
bool sk_decode_binary(uint32_t type, sk_bytes value, sk_buffer *text, sk_error *error) SK_CHECKED;

#endif
