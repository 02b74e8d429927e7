/*
 * The blocks of one task's output, or of one fetch, by partition. A block stays where it was first put: in
 * memory while the budget allows, and otherwise packed in a file that has no name, so that a crash leaves
 * nothing behind. Any threads may write a store; once that is over, any threads may read it. The last
 * reference frees it.
 */
#ifndef SKEIN_WORKER_EXCHANGE_STORE_H
#define SKEIN_WORKER_EXCHANGE_STORE_H

#include "skein/block.h"
#include "skein/task.h"
#include "worker/exchange/budget.h"

typedef struct sk_store sk_store;

typedef struct {
    sk_store *store;
    const uint8_t *bytes; /* NULL if it is in the file */
    uint64_t offset;
    uint32_t size;
    uint32_t rows;
    bool packed;
} sk_stored_block;
typedef SK_LIST(const sk_stored_block *) sk_stored_blocks;

sk_store *sk_store_create(sk_budget *budget, uint32_t partitions);
sk_store *sk_store_retain(sk_store *store);
void sk_store_release(sk_store *store);

/* Adds a block in memory, and returns it for the caller to fill; or NULL if the budget has no room. */
uint8_t *sk_store_place(sk_store *store, uint32_t partition, const sk_block_header *header);
/* Adds a plain or a packed block to the file. Blocks. */
bool sk_store_spill(sk_store *store, uint32_t partition, sk_bytes block, sk_error *error) SK_CHECKED;

uint64_t sk_store_spilled_bytes(const sk_store *store);
/* These append blocks, which live as long as the store. A NULL store is an excerpt that was lost. */
bool sk_store_select_excerpt(const sk_store *store, const sk_excerpt *excerpt, sk_arena *arena,
                             sk_stored_blocks *blocks, sk_error *error) SK_CHECKED;
void sk_store_select_all(const sk_store *store, sk_arena *arena, sk_stored_blocks *blocks);
/* The block as it is stored: in place, or read from the file into `room`. */
bool sk_store_load(const sk_stored_block *block, sk_buffer *room, sk_bytes *bytes,
                   sk_error *error) SK_CHECKED;

#endif
