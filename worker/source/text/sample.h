/* The first rows of delimited text, and whether one of them is a header. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_SAMPLE_H
#define SKEIN_WORKER_SOURCE_TEXT_SAMPLE_H

#include "worker/source/file/format.h"
#include "worker/source/text/values.h"

typedef struct {
    const char *text;
    sk_texts fields;
    size_t filled; /* fields that are not blank */
    size_t used;   /* up to the last of those */
    uint64_t line;
} sk_sample_row;

/* The first rows as one delimiter parts them. */
typedef struct {
    const sk_data_file *file;
    char delimiter;
    SK_LIST(sk_sample_row) rows;
    sk_error fault; /* that cut the sample short, if any did */
    size_t title;   /* rows */
    bool doubtful;  /* what `title` counts may be data */
    int rank;       /* 0 if this delimiter makes no table; otherwise the higher, the better */
} sk_sample;

typedef enum {
    SK_FIRST_IS_ROW,
    SK_FIRST_MAY_BE_HEADER,
    SK_FIRST_IS_UNCLEAR,
    SK_FIRST_IS_HEADER,
    SK_FIRST_IS_PLAINLY_HEADER, /* by more than one column */
} sk_first_row;

/* Of a column in the rows from `first` to `end`, without words for NULL and repeats of the row `header`. */
sk_profile sk_sample_profile(const sk_sample *taken, size_t column, size_t header, size_t first, size_t end);
/* What a row is, if the table begins with it. */
sk_first_row sk_sample_judge_row(const sk_sample *taken, size_t index);

#endif
