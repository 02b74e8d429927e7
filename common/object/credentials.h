/* This process's own keys for AWS, renewed before they expire. */
#ifndef SKEIN_COMMON_OBJECT_CREDENTIALS_H
#define SKEIN_COMMON_OBJECT_CREDENTIALS_H

#include "common/object/providers.h"

/* `generation` tells this finding of the keys from the others. */
bool sk_aws_keys_get(sk_arena *arena, sk_aws_keys *keys, uint64_t *generation, sk_error *error) SK_CHECKED;
/* A server has refused the keys of this generation, so the next caller looks for them again. */
void sk_aws_keys_refused(uint64_t generation);

#endif
