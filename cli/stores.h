/* The options that name prefixes of an object store. */
#ifndef SKEIN_CLI_STORES_H
#define SKEIN_CLI_STORES_H

#include "cli/options.h"

/* Reads --store and --warehouse, without a request. A failure is wrong usage. */
bool sk_cli_stores(const sk_options *options, sk_store_options *stores, const char **warehouse,
                   sk_error *error) SK_CHECKED;

#endif
