/* When a worker looks at its folders and databases, and the listings that it then sends. Use it on the loop.
 */
#ifndef SKEIN_WORKER_SOURCE_REPORTER_H
#define SKEIN_WORKER_SOURCE_REPORTER_H

#include "worker/source/site/site.h"

typedef struct sk_reporter sk_reporter;

sk_reporter *sk_reporter_create(sk_loop *loop, const sk_source_site *site, const sk_source_options *options);
void sk_reporter_destroy(sk_reporter *reporter);

/* A new connection needs a complete listing. `roster`, which may be NULL, is copied into it. */
void sk_reporter_connected(sk_reporter *reporter, const json_t *roster);
/* These copy a `look`, and the `files` of a `remove`, of skein/report.h. */
void sk_reporter_look(sk_reporter *reporter, const json_t *look);
void sk_reporter_remove(sk_reporter *reporter, const json_t *files);

#endif
