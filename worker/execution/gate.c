#include "worker/execution/gate.h"

#include <errno.h>
#include <signal.h>

/* Nothing else sends it to a process that has not asked for it, and debuggers pass it on silently. */
#define STOP_SIGNAL SIGURG

static _Thread_local sk_gate *own;

/* A semaphore is a futex and no more, so unlike a condition variable it can be awaited in a signal handler.
 */
static void await(sk_gate *gate) {
    while (!gate->open)
        sem_wait(&gate->opened);
}

static void on_signal(int number) {
    (void)number;
    int interrupted = errno;
    if (own != NULL && !own->shielded)
        await(own);
    errno = interrupted;
}

void sk_gate_install(sk_gate *gate) {
    *gate = (sk_gate){.thread = pthread_self(), .shielded = true};
    sem_init(&gate->opened, 0, 0);
    own = gate;
    sigaction(STOP_SIGNAL, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

void sk_gate_uninstall(sk_gate *gate) {
    own = NULL;
    sem_destroy(&gate->opened);
}

void sk_gate_open(sk_gate *gate) {
    gate->open = true;
    if (gate != own)
        sem_post(&gate->opened);
}

void sk_gate_close(sk_gate *gate) {
    gate->open = false;
    if (!gate->shielded)
        pthread_kill(gate->thread, STOP_SIGNAL);
}

void sk_gate_shield(void) {
    if (own != NULL)
        own->shielded = true;
}

void sk_gate_pass(void) {
    /* A gate that closes between the wait and the drop of the shield sends no signal, hence the loop. */
    while (own != NULL) {
        own->shielded = true;
        await(own);
        own->shielded = false;
        if (own->open)
            return;
    }
}
