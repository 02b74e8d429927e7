/* Settings from the environment and from AWS's `config` and `credentials` files. */
#ifndef SKEIN_COMMON_OBJECT_PROFILE_H
#define SKEIN_COMMON_OBJECT_PROFILE_H

#include "skein/error.h"

typedef struct {
    const char *name; /* one that is nested is written PARENT.NAME */
    const char *value;
} sk_profile_setting;

typedef struct {
    bool found;
    SK_LIST(sk_profile_setting) settings;
} sk_profile;

/* Adds the settings of one section of a file's text, which is overwritten. */
void sk_profile_parse(sk_arena *arena, char *text, const char *section, sk_profile *profile);
/* Reads both files. A NULL name means the profile in AWS_PROFILE, or else `default`, which need not exist. */
bool sk_profile_load(sk_arena *arena, const char *name, sk_profile *profile, sk_error *error) SK_CHECKED;

/* Each is NULL if it is unset or empty. */
const char *sk_profile_value(const sk_profile *profile, const char *name);
const char *sk_environment(const char *variable);

/* Where requests go. */
typedef struct {
    const char *endpoint; /* NULL for AWS itself */
    const char *sts_endpoint;
    const char *region;
    const char *addressing; /* path, virtual or auto */
    const char *ca_bundle;
    uint32_t attempts;
} sk_aws_settings;

/* This process's, read once. */
const sk_aws_settings *sk_aws_settings_get(sk_error *error);
/* True if a region's name is safe to put in a host's name and a signature. */
bool sk_is_region(const char *text);
/* The domain of AWS's own endpoints. */
const char *sk_aws_domain(const char *region);

#endif
