/* One line an event on standard error, from any thread. */
#ifndef SKEIN_LOG_H
#define SKEIN_LOG_H

#include "skein/arena.h"

typedef enum {
    SK_LOG_DEBUG,
    SK_LOG_INFO,
    SK_LOG_WARNING,
    SK_LOG_ERROR,
} sk_log_level;

/* Call before any thread starts. `process` names this process in each line, and is copied. */
void sk_log_configure(const char *process, sk_log_level least, bool json);
/* `query` is the id of the query that the event belongs to, or 0. */
void sk_log(sk_log_level level, uint64_t query, const char *format, ...) SK_PRINTF(3, 4);

#endif
