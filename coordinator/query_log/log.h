/*
 * The query log: a row of text cells for each statement that has ended, kept with the state and within a size
 * and an age. Adding a row only copies it. A thread of the log's own stores what has gathered, ten times a
 * second at most, so no statement waits for a disk or fails for the log's sake.
 */
#ifndef SKEIN_QUERY_LOG_LOG_H
#define SKEIN_QUERY_LOG_LOG_H

#include "skein/loop.h"
#include "skein/services.h"

typedef struct sk_query_log sk_query_log;

sk_query_log *sk_query_log_create(sk_loop *loop, const sk_coordinator_options *options);
/* Stores what is left. */
void sk_query_log_destroy(sk_query_log *log);

/* The most bytes of a statement's text that a row should have. */
size_t sk_query_log_longest_text(const sk_query_log *log);
/* On the loop. Each cell is NULL or UTF-8. */
void sk_query_log_add(sk_query_log *log, const char *const *cells, size_t width);
/* Appends the cells of all rows that have been added, oldest first. It blocks, on any thread but the loop's.
 */
bool sk_query_log_read(sk_query_log *log, size_t width, sk_arena *arena, sk_texts *cells,
                       sk_error *error) SK_CHECKED;

#endif
