/* The workers that the coordinator's messages mean by their numbers. */
#ifndef SKEIN_WORKER_ROSTER_H
#define SKEIN_WORKER_ROSTER_H

#include "skein/rpc.h"

/* All zeroes is an empty one. */
typedef struct {
    sk_arena *arena;
    const sk_message *message;
} sk_roster;

typedef SK_LIST(sk_excerpt) sk_excerpts;

void sk_roster_set(sk_roster *roster, const sk_message *message);
void sk_roster_free(sk_roster *roster);
/* One excerpt for each producer. They may share the producers' slices, but not the roster's memory. */
bool sk_roster_expand(const sk_roster *roster, sk_producer_list producers, sk_arena *arena,
                      sk_excerpts *excerpts, sk_error *error) SK_CHECKED;

#endif
