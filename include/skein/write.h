/* What the coordinator tells the tasks that write files. The planner and the scheduler carry it as text. */
#ifndef SKEIN_WRITE_H
#define SKEIN_WRITE_H

#include "skein/type.h"

typedef enum {
    SK_FILES_OF_TABLE, /* flushed and checksummed, with every value exactly as it was */
    SK_FILES_STAGED,   /* the same values, for a later step of one statement: not flushed */
    SK_FILES_EXPORTED, /* ordinary Parquet types, and key=value folders, for other programs */
} sk_file_purpose;

/* The most characters in a text column's values, or in the elements of its lists. */
typedef struct {
    uint32_t column;
    uint32_t length;
    bool padded;         /* char(n): spaces at the end mean nothing, and are not stored */
    const char *message; /* for a value that is too long */
} sk_length_limit;

/* Each number is the position of a column of the task's output. */
typedef struct {
    const char *folder; /* ROOT/OWNER/WRITE; see skein/report.h */
    sk_file_purpose purpose;
    sk_numbers partition; /* a file holds one value of each of these, */
    sk_numbers bucket;    /* and one bucket of these */
    uint32_t buckets;
    sk_numbers sort;
    sk_numbers required;     /* NOT NULL */
    sk_texts required_names; /* for messages, as table.column */
    SK_LIST(sk_length_limit) limits;
    const char *compression; /* NULL for the default */
    const char *iceberg; /* NULL, or the table that the files are for (see skein/lake.h); `folder` is a URL */
    uint32_t copies;     /* how many each file is to have; its part repeats this */
} sk_destination;

enum {
    SK_DEFAULT_COPIES = 2
};

const char *sk_destination_encode(sk_arena *arena, const sk_destination *destination);
/* `columns` is how many the output has. */
bool sk_destination_decode(sk_arena *arena, const char *text, size_t columns, sk_destination *destination,
                           sk_error *error) SK_CHECKED;

/* Whether equal values of this type always have equal text, as a partition or bucket column needs. */
bool sk_type_can_divide(const sk_type *type);

/*
 * Two columns that a scan of written files can give beside the table's own. Together they identify a row: the
 * sk_file_key of its file's name, and its position there.
 */
#define SK_COLUMN_FILE "skein_file"
#define SK_COLUMN_ROW "skein_row"

int64_t sk_file_key(const char *name);

#endif
