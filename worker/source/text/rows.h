/* The rows of delimited text whose layout is known: their width, their columns, and a row of totals. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_ROWS_H
#define SKEIN_WORKER_SOURCE_TEXT_ROWS_H

#include "worker/source/text/layout.h"

/* Checks that every row has `width` fields, and sets the part's `columns` and `ranges`. */
bool sk_survey_rows(const sk_data_file *file, const sk_layout *layout, size_t width, json_t *part,
                    sk_error *error) SK_CHECKED;

#endif
