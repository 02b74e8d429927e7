/* Remembers short texts by key, for the whole process and on any thread. It may forget any of them at any
 * time. */
#ifndef SKEIN_SYNTAX_MEMO_H
#define SKEIN_SYNTAX_MEMO_H

#include "skein/arena.h"

/* A copy in the arena, or NULL. */
const char *sk_memo_find(sk_arena *arena, const char *key);
void sk_memo_store(const char *key, const char *text);

#endif
