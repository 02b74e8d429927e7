#include "worker/source/lake/masks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct mask {
    LIST_ENTRY(mask) siblings;
    uint64_t id;
    uint64_t query;
    size_t users; /* the list, and each call that is reading it */
    size_t count;
    roaring_bitmap_t *deleted[];
} mask;

struct sk_masks {
    pthread_mutex_t lock;
    uint64_t last_id;
    LIST_HEAD(, mask) all;
};

static mask *use_mask(sk_masks *masks, uint64_t id) {
    mask *found;
    pthread_mutex_lock(&masks->lock);
    LIST_FOREACH (found, &masks->all, siblings)
        if (found->id == id)
            break;
    if (found)
        found->users++;
    pthread_mutex_unlock(&masks->lock);
    return found;
}

static void drop_user(mask *used) {
    if (--used->users > 0)
        return;
    for (size_t i = 0; i < used->count; i++)
        roaring_bitmap_free(used->deleted[i]);
    free(used);
}

static const uint64_t *argument(duckdb_data_chunk input, idx_t index) {
    return duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, index));
}

static void test_rows(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    SK_ORDERED_BY_DUCKDB;
    sk_masks *masks = duckdb_scalar_function_get_extra_info(info);
    idx_t count = duckdb_data_chunk_get_size(input);
    if (count == 0)
        return;
    mask *used = use_mask(masks, argument(input, 0)[0]);
    if (!used) {
        duckdb_scalar_function_set_error(info, "the query has ended");
        return;
    }
    const uint64_t *files = argument(input, 1), *rows = argument(input, 2);
    bool *keeps = duckdb_vector_get_data(output);
    for (idx_t i = 0; i < count; i++)
        keeps[i] = files[i] >= used->count || rows[i] > UINT32_MAX ||
                   !roaring_bitmap_contains(used->deleted[files[i]], (uint32_t)rows[i]);
    pthread_mutex_lock(&masks->lock);
    drop_user(used);
    pthread_mutex_unlock(&masks->lock);
}

static bool register_function(duckdb_connection connection, sk_masks *masks) {
    duckdb_logical_type index = duckdb_create_logical_type(DUCKDB_TYPE_UBIGINT);
    duckdb_logical_type row = duckdb_create_logical_type(DUCKDB_TYPE_BIGINT);
    duckdb_logical_type flag = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, "skein_keeps");
    duckdb_scalar_function_add_parameter(function, index);
    duckdb_scalar_function_add_parameter(function, index);
    duckdb_scalar_function_add_parameter(function, row);
    duckdb_scalar_function_set_return_type(function, flag);
    duckdb_scalar_function_set_extra_info(function, masks, NULL);
    duckdb_scalar_function_set_function(function, test_rows);
    bool registered = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&function);
    duckdb_destroy_logical_type(&index);
    duckdb_destroy_logical_type(&row);
    duckdb_destroy_logical_type(&flag);
    return registered;
}

sk_masks *sk_masks_create(duckdb_database database, sk_error *error) {
    sk_masks *masks = sk_allocate(sizeof *masks);
    pthread_mutex_init(&masks->lock, NULL);
    duckdb_connection connection = NULL;
    bool ok = duckdb_connect(database, &connection) == DuckDBSuccess && register_function(connection, masks);
    duckdb_disconnect(&connection);
    if (ok)
        return masks;
    sk_masks_destroy(masks);
    sk_fail(error, SK_STATE_INTERNAL, "cannot register the function that applies deletes");
    return NULL;
}

void sk_masks_destroy(sk_masks *masks) {
    if (!masks)
        return;
    while (!LIST_EMPTY(&masks->all))
        sk_masks_end_query(masks, LIST_FIRST(&masks->all)->query);
    pthread_mutex_destroy(&masks->lock);
    free(masks);
}

uint64_t sk_masks_add(sk_masks *masks, uint64_t query, roaring_bitmap_t *const *deleted, size_t count) {
    mask *added = sk_allocate(sizeof *added + count * sizeof *deleted);
    *added = (mask){.query = query, .users = 1, .count = count};
    memcpy(added->deleted, deleted, count * sizeof *deleted);
    pthread_mutex_lock(&masks->lock);
    uint64_t id = added->id = ++masks->last_id;
    LIST_INSERT_HEAD(&masks->all, added, siblings);
    pthread_mutex_unlock(&masks->lock);
    return id;
}

void sk_masks_end_query(sk_masks *masks, uint64_t query) {
    pthread_mutex_lock(&masks->lock);
    for (mask *held = LIST_FIRST(&masks->all), *next; held; held = next) {
        next = LIST_NEXT(held, siblings);
        if (held->query == query) {
            LIST_REMOVE(held, siblings);
            drop_user(held);
        }
    }
    pthread_mutex_unlock(&masks->lock);
}
