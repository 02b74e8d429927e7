/*
 * What the coordinator tells a worker about a scan of an Iceberg or a Delta table. All of it is JSON. A
 * location is a URL in a store, or a path in the worker's data folder.
 *
 * The scan's detail:
 *   source      SK_LAKE_SOURCE
 *   match       how a file's fields are found. "id": by field id. "mapping": by id, and those without one by
 *               `names`. "name": by `names` alone, in any case
 *   columns{}   each of the table's columns, by name, as a field
 *   keys{}      by id, each field that equality deletes compare. A nested one is inside its parent structs,
 *               which then have no other children. It may have been dropped from the table
 *   deletes{}   the delete files of each partition, and under "" those of every partition
 *
 * A field:
 *   id, name, type
 *   names[]     what a file without field ids may call it
 *   children[]  a struct's fields, a list's element, or a map's key and value
 *   default     its text where a file lacks it; or true for a struct, which then has its fields' defaults
 *   partition   true if its value is in the locator, whatever the file holds
 *
 * A locator, for one data file:
 *   source      SK_LAKE_SOURCE
 *   location, size
 *   rows        the end of its last range, which stands for the end of the file
 *   values{}    by field id, the text or null of each field that is constant in the file
 *   vector      its deletion vector. Then no position deletes apply to it
 *   path        what position deletes call it
 *   partition, sequence   say which of the scan's `deletes` apply to it
 *   deletes[]   the position delete files that are for it alone
 *
 * A delete file:
 *   location, size
 *   sequence    position deletes apply to data files up to this number, and equality deletes to those before
 * it keys[]      the field ids of equality deletes; absent for position deletes
 *
 * A deletion vector:
 *   rows        how many it deletes
 *   length      of its bitmap, with the magic number
 *   location, offset   where that length, the bitmap and a checksum are stored; or else
 *   inline      the bitmap in Z85
 *
 * What sk_destination.iceberg says, for the tasks that write into an Iceberg table:
 *   columns[]     fields, where `required` is true if one cannot be NULL
 *   partition[]   each with `column`, a position; `transform`, without its width; and `width`
 *
 * They report each file's name, size and rows, and for each column null if it is nested, or else its
 * `statistics`: the number of NULLs, and the least and the greatest value as text, or in hexadecimal if they
 * are bytes.
 */
#ifndef SKEIN_LAKE_H
#define SKEIN_LAKE_H

#include "skein/arena.h"

#define SK_LAKE_SOURCE "lake"
#define SK_DELTA_FOLDER "_delta_log"
#define SK_ICEBERG_FOLDER "metadata"

/* Whether a file in SK_ICEBERG_FOLDER, by its name, holds a table's metadata. */
bool sk_is_iceberg_metadata(const char *name);
/* Iceberg's bucket for a value in its binary form. */
uint32_t sk_iceberg_bucket(sk_bytes value, uint32_t buckets);
/* Writes `length` / 5 * 4 bytes. False if the text is not Z85, in which Delta spells deletion vectors. */
bool sk_z85_decode(const char *text, size_t length, uint8_t *bytes) SK_CHECKED;

#endif
