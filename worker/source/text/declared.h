/* Holds the values of a text file to the types that its table's options declare. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_DECLARED_H
#define SKEIN_WORKER_SOURCE_TEXT_DECLARED_H

#include "worker/source/file/format.h"

/* Reads the columns that have `check` (see values.h) again, and fails at the first value that does not fit.
 */
bool sk_check_declared(const sk_data_file *file, json_t *part, sk_error *error) SK_CHECKED;

#endif
