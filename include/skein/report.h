/*
 * What passes between a worker's sources and the coordinator's catalog. All of it is JSON. A worker lists its
 * files by name and stamp; the catalog then asks one holder to describe each file that it does not know.
 *
 * A note to a worker has `version` and one of:
 *   look      number; and any of tables[] and files[] (table, name) to look at again, and the flags
 *             `written`, `databases` and `complete`. The files are reported even if they have not changed
 *   describe  key, table, files[]: name, size, stamp, identity, reading, and the flags `describe`, `digest`.
 *             For objects of a store also `options`, the table's, as text
 *   remove    owner, epoch, files[]: written files that belong to no table
 *   roster    owner, epoch, complete, members{}: by name, its `volume`; or null for one that is forgotten
 *
 * A note from a worker is a page, which is a bare list of entries; or has `version` and one of:
 *   listing   ends the pages before it, which are taken in together:
 *     complete   they name all that the worker has, and not only what has changed
 *     answers[]  the numbers of the looks that they take into account
 *     folder     path; volume, equal for workers with the very same folder; mounts{}, file systems by path
 *     databases  whether it serves any
 *     roster     on a new connection, the one that it was last given
 *   described key, parts[]: one for each file asked about, with its `digest` if that was asked for
 *
 * An entry:
 *   table     absent for a written file
 *   name      the relative path. An unreachable path ends with a slash; a database's table is /IDENTITY
 *   gone      true if it is no longer there; with `lost` if it may only be out of reach. Otherwise:
 *   kind      unreachable or database; absent for a file
 *   size, stamp, identity, reading   as in the catalog's sk_copy
 *   description                      a part, where that takes no reading of a file
 *   copies[]  for a database, in place of the five above: one for each server
 *
 * A part describes one file, or one table of a database. The catalog keeps members that it does not know.
 *   problem   why it cannot be read, with `transient` if that may pass; or `ignored`, if it is no data. Else:
 *   source    parquet, csv, json, or the name of an sk_source_kind
 *   label     what messages call it, if not its name
 *   columns   as coordinator/catalog/schema/shape.h describes them
 *   values{}  the text, or null, of each folder column
 *   ranges[]  one array for each split, indexed by SK_RANGE_*
 *   object    for an object of a store: its url, size and etag
 *   detail    whatever else its source needs to read it
 *
 * A locator, which the catalog makes from a part, has its `source`, `detail`, `values` and unknown members,
 * its file's `name` and `size`, and:
 *   shape     equal for files with equal columns
 *   stamps[]  files only: a holder's file must have one of these
 *   length    the end of its last range
 *   differs{} by the table's name for it, each column that is not simply there with the table's type: the
 *             part's own column, or null if it has none
 */
#ifndef SKEIN_REPORT_H
#define SKEIN_REPORT_H

#include "skein/buffer.h"

#include <jansson.h>

enum {
    SK_NOTE_VERSION = 2
};

enum {
    SK_RANGE_FIRST,
    SK_RANGE_LENGTH,
    SK_RANGE_ROWS,
    SK_RANGE_BYTES,
    /* Optional. For each column of the shape, null or [least, greatest, has_nulls], perhaps with about how
     * many distinct values there are as a fourth item; then the first two may be null. If they are
     * strings, they are a `span` of sk_bounds. */
    SK_RANGE_BOUNDS,
};

#define SK_TYPE_UNKNOWN "\"NULL\""

/*
 * A written file is named DESTINATION/FILE, and a destination is ROOT/OWNER/WRITE. The owner is the catalog
 * that may have it removed. The first root is in the data folder, and the second in the scratch folder.
 * With a warehouse, its URL comes before the first.
 */
#define SK_ROOT_DURABLE "_skein"
#define SK_ROOT_TEMPORARY "_temporary"

/* WRITE is EPOCH-NUMBER; the first release had only a random key there, which reads as an epoch. */
typedef struct {
    bool temporary;
    char owner[17];
    char epoch[17];
    uint64_t number;
} sk_written_name;

/* False unless the name, which may be NULL, is just as Skein makes them. */
bool sk_written_name_parse(const char *name, sk_written_name *parts);

const char *sk_json_dump(sk_arena *arena, const json_t *value);
/* Appends the value's text, and releases the value. */
void sk_json_add(sk_buffer *buffer, json_t *value);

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
