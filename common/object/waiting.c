#include "skein/waiting.h"

static _Thread_local struct {
    void (*changed)(void *context, bool is_waiting);
    void *context;
    unsigned depth;
} watch;

void sk_watch_waiting(void (*changed)(void *context, bool is_waiting), void *context) {
    watch.changed = changed;
    watch.context = context;
}

void sk_waiting_begin(void) {
    if (watch.depth++ == 0 && watch.changed)
        watch.changed(watch.context, true);
}

void sk_waiting_end(void) {
    if (--watch.depth == 0 && watch.changed)
        watch.changed(watch.context, false);
}
