/*
 * Where a coordinator's state lasts: rows of text, each with a kind and a key, that change in transactions.
 * records.h says what the catalog's mean. All of it blocks.
 */
#ifndef SKEIN_CATALOG_STORE_STORE_H
#define SKEIN_CATALOG_STORE_STORE_H

#include "skein/error.h"

/* The kind of the rows of users.h. */
#define SK_ROW_USER "user"

typedef struct {
    const char *kind;
    const char *key;
    const char *value;
} sk_state_row;

typedef struct sk_state_store sk_state_store;
typedef bool (*sk_row_loader)(void *context, sk_state_row row, sk_error *error);

struct sk_state_store {
    const char *name; /* for messages */
    /* Gives the rows of a kind, or with NULL all, as of one moment and in the order of their keys, until
     * `load` fails. */
    bool (*read)(sk_state_store *store, const char *kind, sk_row_loader load, void *context, sk_error *error);
    /* Even if it fails, sk_state_store_end must follow. */
    bool (*begin)(sk_state_store *store, sk_error *error);
    /* With a NULL value, removes the row. A transaction writes each row at most once. */
    bool (*write)(sk_state_store *store, sk_state_row row, sk_error *error);
    /* Once this has succeeded, the writes survive a loss of power. If it fails, they may or may not. */
    bool (*commit)(sk_state_store *store, sk_error *error);
    void (*roll_back)(sk_state_store *store);
    /* False if another coordinator may have taken the store over. It does not block. */
    bool (*is_current)(sk_state_store *store);
    void (*close)(sk_state_store *store);
};

/* Commits if all has gone well so far, and otherwise rolls back. */
static inline bool sk_state_store_end(sk_state_store *store, bool ok, sk_error *error) {
    if (ok && store->commit(store, error))
        return true;
    store->roll_back(store);
    return false;
}

#endif
