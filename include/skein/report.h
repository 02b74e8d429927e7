/*
 * What passes between a worker's sources and the coordinator's catalog. All of it is JSON.
 *
 * A note to a worker:
 *   version
 *   look      a number: look at the tables again, and answer with it
 *   digest[]  with `look`: files whose digests the answer must have
 *   remove[]  written files that belong to no table
 *
 * A note from a worker:
 *   version
 *   answers   the last `look` that this note takes into account, or 0
 *   report    absent if it has not changed since the last one on this connection:
 *     folder    equal for workers that were given the very same data folder
 *     shapes{}  the distinct lists of columns, by key
 *     parts[]   see below
 *     written{} the files in Skein's own folder, by name, each with `size` and `stamp`
 *
 * A part is one file, or one table of a database:
 *   table, source (parquet, csv, json, or the name of an sk_source_kind)
 *   name        the relative path, or the database
 *   identity    parts of a table with equal identities are known to hold the same rows
 *   problem     why it cannot be read; then nothing below `digest` is there
 *   server      databases only: parts with one identity must agree on it
 *   size, stamp files only; the stamp changes when the file does
 *   digest      files only, once asked for
 *   shape       the key of its columns, which coordinator/catalog/shape.h describes
 *   values{}    the text, or null, of each folder column
 *   ranges[]    one array for each split, indexed by SK_RANGE_*
 *   detail      whatever else its source needs to read it
 *
 * A locator, which the catalog makes from the replicas of a part:
 *   source, name, shape, detail, values
 *   stamps[]    files only: a holder's file must have one of these
 *   length      the end of its last range
 *   differs{}   by the table's name for it, each column that is not simply there with the table's type: the
 *               part's own column, or null if it has none
 */
#ifndef SKEIN_REPORT_H
#define SKEIN_REPORT_H

#include "skein/arena.h"

#include <jansson.h>

enum {
    SK_NOTE_VERSION = 1
};

enum {
    SK_RANGE_FIRST,
    SK_RANGE_LENGTH,
    SK_RANGE_ROWS,
    SK_RANGE_BYTES,
    SK_RANGE_BOUNDS, /* optional: for each column of the shape, null or [least, greatest, has_nulls] */
};

#define SK_TYPE_UNKNOWN "\"NULL\""

/*
 * A written file is named DESTINATION/FILE, and a destination is ROOT/OWNER/WRITE. The owner is the catalog
 * that may have it removed. The first root is in the data folder, and the second in the scratch folder.
 */
#define SK_ROOT_DURABLE "_skein"
#define SK_ROOT_TEMPORARY "_temporary"

/* A member of an object; NULL or 0 if the object is NULL or has no such member of that type. */
static inline const char *sk_member_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline uint64_t sk_member_count(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static inline bool sk_member_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

#endif
