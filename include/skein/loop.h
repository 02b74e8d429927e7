/* How work moves between an event loop and other threads. */
#ifndef SKEIN_LOOP_H
#define SKEIN_LOOP_H

#include "skein/arena.h"

struct event_base;

typedef void (*sk_callback)(void *context);

/* A libevent base that other threads can post to. Creating one makes the process ignore SIGPIPE. */
typedef struct sk_loop sk_loop;

sk_loop *sk_loop_create(void);
struct event_base *sk_loop_base(sk_loop *loop);
/* From any thread: runs the callback on the loop's thread, in the order of posting, never at once. */
void sk_loop_post(sk_loop *loop, sk_callback callback, void *context);
/* Runs what has been posted, on the calling thread. For shutting down. */
void sk_loop_drain(sk_loop *loop);
/* Drains the loop first. */
void sk_loop_destroy(sk_loop *loop);

/* Threads for work that blocks. Their stacks are deep enough for DuckDB's most nested statement. */
typedef struct sk_pool sk_pool;

sk_pool *sk_pool_create(sk_loop *loop, unsigned threads);
/* From any thread: runs `work` on a thread of the pool and then `done`, if any, on the loop. */
void sk_pool_submit(sk_pool *pool, sk_callback work, sk_callback done, void *context);
/* Waits until the pool is idle. Returns whether any work was submitted since the last call. */
bool sk_pool_wait(sk_pool *pool);
/* Waits for all submitted work. Its `done` callbacks are left posted on the loop. */
void sk_pool_destroy(sk_pool *pool);

#endif
