/*
 * A gate that stops one thread wherever it is, even deep inside DuckDB, until another thread opens it again.
 *
 * A stopped thread keeps its locks, including those of malloc. So whoever opens gates must not allocate, nor
 * take any lock that a thread holds without a shield, and must open every gate again before long.
 */
#ifndef SKEIN_WORKER_EXECUTION_GATE_H
#define SKEIN_WORKER_EXECUTION_GATE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    pthread_t thread;
    sem_t opened;
    atomic_bool open;
    atomic_bool shielded;
} sk_gate;

/* Gives the calling thread a closed gate, and a shield. */
void sk_gate_install(sk_gate *gate);
void sk_gate_uninstall(sk_gate *gate);

/* For any thread. None of them waits. A system call that is stopped may later fail with EINTR. */
void sk_gate_open(sk_gate *gate);
void sk_gate_close(sk_gate *gate);

/* The calling thread cannot be stopped from now on. These two do nothing on a thread with no gate. */
void sk_gate_shield(void);
/* Drops the shield, and waits until the gate is open. */
void sk_gate_pass(void);

#endif
