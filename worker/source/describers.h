/* The threads that read files for the catalog. A large file has one to itself, so that it holds up no other
 * table. */
#ifndef SKEIN_WORKER_SOURCE_DESCRIBERS_H
#define SKEIN_WORKER_SOURCE_DESCRIBERS_H

#include "worker/source/site/site.h"

typedef struct sk_describers sk_describers;

/* All of this is called on the loop, and so is `send`. */
sk_describers *sk_describers_create(sk_loop *loop, const sk_source_site *site,
                                    const sk_source_options *options);
/* Answers a `describe` of skein/report.h, which it copies. */
void sk_describers_submit(sk_describers *describers, const json_t *request);
/* Stops what is under way, which then sends nothing. */
void sk_describers_cancel(sk_describers *describers);
void sk_describers_destroy(sk_describers *describers);

#endif
