/* What SQL calls each kind of type. */
#ifndef SKEIN_COMMON_TYPE_NAMES_H
#define SKEIN_COMMON_TYPE_NAMES_H

#include "skein/type.h"

/* The name that DuckDB prints. Lists and arrays have none. */
const char *sk_kind_name(sk_type_kind kind);
/* Finds the longest name of a kind that the text begins with, and returns its length, or 0. */
size_t sk_kind_match(const char *text, sk_type_kind *kind);
/* Whether the character may be part of a name that is not quoted. */
bool sk_is_name_character(char character);

#endif
