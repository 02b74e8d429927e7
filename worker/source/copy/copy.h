/*
 * A batch of the rows of a COPY FROM STDIN, as a source. The rows travel in the split's locator, after its
 * first line, so a task that is lost can run again anywhere.
 *
 * The locator's `detail` has: table, line (of the first row), csv, delimiter, quote, escape, null, and
 * columns[], each with name, required, force_null and force_not_null. A scan reads all the columns.
 */
#ifndef SKEIN_WORKER_SOURCE_COPY_H
#define SKEIN_WORKER_SOURCE_COPY_H

#include "worker/source/site/kind.h"

extern const sk_source_kind sk_copy_kind;

#endif
