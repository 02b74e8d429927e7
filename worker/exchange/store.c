#include "worker/exchange/store.h"

#include "skein/fault.h"
#include "skein/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A store's first blocks, and its huge ones, go on the heap, where they do not waste the rest of a page. */
enum {
    HEAP_SHARE = SK_PAGE_SIZE / 4,
    BLOCK_ALIGNMENT = 64
};

typedef SK_LIST(sk_stored_block) partition_blocks;

struct sk_store {
    sk_budget *budget;
    atomic_uint references;

    pthread_mutex_t lock;
    sk_arena *arena;
    partition_blocks *partitions;
    uint32_t partition_count;
    SK_LIST(void *) pages;
    size_t page_left; /* at the end of the last page */
    SK_LIST(void *) allocations;
    uint64_t heap_bytes;
    uint64_t stored_bytes;

    pthread_mutex_t file_lock; /* apart, so that nobody who has memory waits for the disk */
    int file;
    uint64_t file_size;
};

sk_store *sk_store_create(sk_budget *budget, uint32_t partitions) {
    sk_arena *arena = sk_arena_create();
    sk_store *store = SK_NEW(arena, sk_store);
    store->budget = budget;
    store->references = 1;
    store->arena = arena;
    store->partitions = SK_NEW_ARRAY(arena, partition_blocks, partitions);
    store->partition_count = partitions;
    store->file = -1;
    pthread_mutex_init(&store->lock, NULL);
    pthread_mutex_init(&store->file_lock, NULL);
    return store;
}

sk_store *sk_store_retain(sk_store *store) {
    store->references++;
    return store;
}

void sk_store_release(sk_store *store) {
    if (store == NULL || --store->references > 0)
        return;
    sk_budget *budget = store->budget;
    SK_EACH (page, store->pages)
        sk_budget_return_page(budget, *page);
    SK_EACH (allocation, store->allocations)
        free(*allocation);
    if (store->file >= 0)
        close(store->file);
    sk_budget_refund(budget, store->heap_bytes);
    budget->stored_bytes -= store->stored_bytes;
    budget->spilled_bytes -= store->file_size;
    pthread_mutex_destroy(&store->lock);
    pthread_mutex_destroy(&store->file_lock);
    sk_arena_destroy(store->arena);
}

static uint8_t *allocate_on_heap(sk_store *store, size_t size) {
    if (!sk_budget_reserve(store->budget, size))
        return NULL;
    uint8_t *bytes = sk_reallocate(NULL, size);
    SK_PUSH(store->arena, store->allocations, bytes);
    store->heap_bytes += size;
    return bytes;
}

static uint8_t *allocate(sk_store *store, size_t size) {
    size = (size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
    if (size > store->page_left) {
        if (size > HEAP_SHARE || store->stored_bytes < HEAP_SHARE)
            return allocate_on_heap(store, size);
        void *page = sk_budget_take_page(store->budget);
        if (page == NULL)
            return NULL;
        SK_PUSH(store->arena, store->pages, page);
        store->page_left = SK_PAGE_SIZE;
    }
    uint8_t *bytes = (uint8_t *)store->pages.items[store->pages.count - 1] + SK_PAGE_SIZE - store->page_left;
    store->page_left -= size;
    return bytes;
}

uint8_t *sk_store_place(sk_store *store, uint32_t partition, const sk_block_header *header) {
    pthread_mutex_lock(&store->lock);
    uint8_t *bytes = allocate(store, header->size);
    if (bytes != NULL) {
        sk_stored_block block = {store,        bytes,        0,
                                 header->size, header->rows, header->format == SK_BLOCK_PACKED};
        SK_PUSH(store->arena, store->partitions[partition], block);
        store->stored_bytes += header->size;
        store->budget->stored_bytes += header->size;
    }
    pthread_mutex_unlock(&store->lock);
    return bytes;
}

static bool open_file(sk_store *store) {
    char *path = sk_format("%s/blocks-XXXXXX", store->budget->spill_folder);
    store->file = mkostemp(path, O_CLOEXEC);
    if (store->file >= 0)
        unlink(path);
    free(path);
    return store->file >= 0;
}

static bool append_to_file(sk_store *store, sk_bytes packed, uint64_t *offset, sk_error *error) {
    bool pretend_full = sk_fault("spill.write");
    pthread_mutex_lock(&store->file_lock);
    *offset = store->file_size;
    errno = ENOSPC;
    bool written = (!pretend_full && (store->file >= 0 || open_file(store)) &&
                    sk_write_all(store->file, packed.data, packed.size)) ||
                   sk_fail_system(error, "cannot spill to %s", store->budget->spill_folder);
    if (written) {
        store->file_size += packed.size;
        store->budget->spilled_bytes += packed.size;
    }
    pthread_mutex_unlock(&store->file_lock);
    return written || sk_hint(error, "Give the worker more --memory, or a --spill folder with more room.");
}

bool sk_store_spill(sk_store *store, uint32_t partition, sk_bytes block, sk_error *error) {
    sk_block_header header;
    if (!sk_block_inspect(block, &header, error))
        return false;
    sk_buffer packed = {0};
    if (header.format == SK_BLOCK_PLAIN) {
        sk_block_pack(block, &packed);
        block = (sk_bytes){(const uint8_t *)packed.data, packed.size};
    }
    sk_stored_block stored = {
        .store = store, .size = (uint32_t)block.size, .rows = header.rows, .packed = true};
    bool written = append_to_file(store, block, &stored.offset, error);
    sk_buffer_free(&packed);
    if (written) {
        pthread_mutex_lock(&store->lock);
        SK_PUSH(store->arena, store->partitions[partition], stored);
        pthread_mutex_unlock(&store->lock);
    }
    return written;
}

uint64_t sk_store_spilled_bytes(const sk_store *store) {
    return store->file_size;
}

bool sk_store_select_excerpt(const sk_store *store, const sk_excerpt *excerpt, sk_arena *arena,
                             sk_stored_blocks *blocks, sk_error *error) {
    if (store == NULL)
        return sk_fail_as(error, SK_ERROR_LOST, SK_STATE_CONNECTION,
                          "worker %s no longer has the output of task %u", excerpt->worker, excerpt->task);
    SK_EACH (slice, excerpt->slices) {
        if (slice->partition >= store->partition_count)
            return sk_fail(error, SK_STATE_INTERNAL, "the output of task %u has no partition %u",
                           excerpt->task, slice->partition);
        uint64_t row = 0;
        SK_EACH (block, store->partitions[slice->partition]) {
            if (row >= slice->first_row && row < slice->end_row)
                SK_PUSH(arena, *blocks, block);
            row += block->rows;
        }
    }
    return true;
}

void sk_store_select_all(const sk_store *store, sk_arena *arena, sk_stored_blocks *blocks) {
    for (uint32_t partition = 0; partition < store->partition_count; partition++) {
        SK_EACH (block, store->partitions[partition])
            SK_PUSH(arena, *blocks, block);
    }
}

bool sk_store_load(const sk_stored_block *block, sk_buffer *room, sk_bytes *bytes, sk_error *error) {
    *bytes = (sk_bytes){block->bytes, block->size};
    if (block->bytes != NULL)
        return true;
    room->size = 0;
    char *to = sk_buffer_reserve(room, block->size);
    bytes->data = (const uint8_t *)to;
    while (room->size < block->size) {
        errno = EIO; /* for a file that ends too soon */
        ssize_t size = pread(block->store->file, to + room->size, block->size - room->size,
                             (off_t)(block->offset + room->size));
        if (size <= 0 && errno != EINTR)
            return sk_fail_system(error, "cannot read what was spilled to %s",
                                  block->store->budget->spill_folder);
        room->size += (size_t)SK_MAX(size, 0);
    }
    return true;
}
