/* The one pass over a text file that checks every row, profiles every value and divides the file into ranges.
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_SURVEY_H
#define SKEIN_WORKER_SOURCE_TEXT_SURVEY_H

#include "worker/source/file/format.h"
#include "worker/source/text/block.h"
#include "worker/source/text/values.h"

typedef void (*sk_block_visitor)(void *context, sk_block *block);
/* Gives each block of rows to the visitor, and sets the part's `ranges` and detail.pieces. */
bool sk_survey_blocks(const sk_data_file *file, json_t *part, sk_block_visitor visit, void *context,
                      sk_error *error) SK_CHECKED;

/* Runs `describe` on a part whose `detail` holds the options, as UTF-8 or failing that as Windows-1252. */
typedef bool (*sk_text_describer)(const sk_data_file *file, json_t *part, sk_error *error);
bool sk_survey_text(const sk_data_file *file, json_t *part, sk_text_describer describe,
                    sk_error *error) SK_CHECKED;

#endif
