/*
 * A shape is what files with the same columns, types and spellings have in common. A worker gives it as the
 * `columns` of a file's description, a JSON list in which each column has:
 *
 *   name       unique in the file, ignoring case
 *   header     the name as the file spells it, if that was changed to make it unique
 *   presumed   true if nothing shows that the file has a header, or it has none
 *   needs      how its file departs from RFC 4180, if it does: "escape" (backslashes) or "quote" (none)
 *   doubts     those of these two words with which its file would have other values
 *   type       as the file stores it, or as it was inferred
 *   known      if it differs from `type`: the type with UNKNOWN wherever the file holds no value
 *   loose      true if the type was inferred from text, so that the column may also be read as text
 *   declared   the type that _options.json gives it, if any
 *   folder     true if it comes from a key=value folder
 *   format     how its text is spelled, if not as SQL spells it
 *   stray      true if it is VARCHAR although most of its values are numbers or dates
 *   shows      the convention that its values prove: "." or "," as the decimal mark, "dmy" or "mdy" for dates
 *   either[]   if its values fit two conventions, the `convention`, `type` and `format` of each reading,
 *              and `misfits` if the declared type does not hold its values
 *   assumes    with `either`: the convention to take if no file shows one
 *   firm       with `assumes`: true if another file may contradict it, but not override it
 */
#ifndef SKEIN_CATALOG_SCHEMA_SHAPE_H
#define SKEIN_CATALOG_SCHEMA_SHAPE_H

#include "skein/identifier.h"
#include "skein/type.h"

typedef struct {
    const char *convention;
    const sk_type *type;
    const char *format;
    bool misfits;
} sk_reading;

typedef struct {
    const char *name;
    const char *header; /* never NULL */
    const sk_type *stored;
    const sk_type *declared; /* or NULL */
    sk_reading reading;      /* with the known type, and the convention that it shows */
    sk_reading either[2];
    const char *assumes;
    const char *needs; /* this and the next are never NULL */
    const char *doubts;
    bool presumed;
    bool firm;
    bool loose;
    bool folder;
    bool stray;
} sk_shape_column;

typedef struct {
    SK_LIST(sk_shape_column) columns;
    const char *problem; /* NULL, or why the description makes no sense */
} sk_shape;

/* One of a table's distinct shapes, with any one file that has it. The file serves only for messages. */
typedef struct {
    const sk_shape *shape;
    const char *file;   /* such as: "t/a.csv" on w0 */
    const char *detail; /* that file's `detail` as JSON, which holds examples of its values; or NULL */
} sk_table_shape;

/* All of the shape is in the arena. */
const sk_shape *sk_shape_read(sk_arena *arena, const json_t *columns);
/* The value, from detail.examples, that makes the column a stray or shows its convention; or "". */
const char *sk_shape_example(sk_arena *arena, const sk_table_shape *shape, const sk_shape_column *column);

#endif
