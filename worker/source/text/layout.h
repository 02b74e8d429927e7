/* Where the table is in a file of delimited text, judged from its first rows unless the options say. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_LAYOUT_H
#define SKEIN_WORKER_SOURCE_TEXT_LAYOUT_H

#include "worker/source/file/format.h"

/* The end of a message about something that an option settles. */
#define SK_SET_OPTION(name) "; set " name " for the table in " SK_OPTIONS_FILE

typedef struct {
    sk_texts first; /* the fields of the first record below any title; none if the file is empty */
    size_t named;   /* of those, up to the last that is not blank */
    bool has_header;
    bool is_presumed; /* neither an option nor the values below show that the first record is a header */
} sk_layout;

/*
 * `detail` has the encoding and the quoting, and gets `delimiter`, `skip`, `spaced` and `header`. `top` is
 * the file's first lines.
 */
bool sk_layout_find(const sk_data_file *file, json_t *detail, const char *top, sk_layout *layout,
                    sk_error *error) SK_CHECKED;

#endif
