#include "skein/object.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    size_t count;
    sk_parallel_step step;
    void *context;
    atomic_size_t next;
    atomic_bool failed;
    sk_error *error; /* written by the first step to fail */
} shared_work;

static void *take_steps(void *argument) {
    shared_work *work = argument;
    for (size_t index; !work->failed && (index = work->next++) < work->count;) {
        sk_error error = {0};
        if (!work->step(work->context, index, &error) && !atomic_exchange(&work->failed, true))
            *work->error = error;
    }
    return NULL;
}

bool sk_in_parallel(size_t count, size_t threads, sk_parallel_step step, void *context, sk_error *error) {
    shared_work work = {count, step, context, .error = error};
    pthread_t *others = sk_allocate((threads + 1) * sizeof *others);
    size_t started = 0;
    while (started + 1 < SK_MIN(threads, count) &&
           pthread_create(&others[started], NULL, take_steps, &work) == 0)
        started++;
    take_steps(&work);
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    free(others);
    return !work.failed;
}
