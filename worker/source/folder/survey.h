/* Makes a worker's report, describing again only the files that have changed. One thread uses it at a time.
 */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_SURVEY_H
#define SKEIN_WORKER_SOURCE_FOLDER_SURVEY_H

#include "worker/source/sources.h"

typedef struct sk_survey sk_survey;

/* `watch` is an inotify descriptor to add folders to, or -1. */
sk_survey *sk_survey_create(const sk_source_site *site, int watch, sk_error *error);
void sk_survey_destroy(sk_survey *survey);
/* From any thread: makes the survey that is running, and all later ones, end early. */
void sk_survey_stop(sk_survey *survey);

/*
 * A new report, or NULL if one would be incomplete. `digests` has as keys the names of files that need
 * theirs. The report shares values with the survey, so it must be released before the next is made.
 */
json_t *sk_survey_run(sk_survey *survey, const json_t *digests);

#endif
