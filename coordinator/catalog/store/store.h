/*
 * Where the catalog lasts: rows of JSON, each with a kind and a key, that change in transactions. records.h
 * says what the rows mean. All of it blocks, and one thread uses a store at a time.
 */
#ifndef SKEIN_CATALOG_STORE_STORE_H
#define SKEIN_CATALOG_STORE_STORE_H

#include "skein/error.h"

/* Of the rows' meaning. A store of any other version is refused. */
enum {
    SK_RECORDS_VERSION = 2
};

typedef struct sk_state_store sk_state_store;
typedef bool (*sk_row_loader)(void *context, const char *key, const char *value, sk_error *error);

struct sk_state_store {
    const char *name; /* for messages */
    /* Gives each row of a kind, in the order of their keys, until `load` fails. */
    bool (*read)(sk_state_store *store, const char *kind, sk_row_loader load, void *context, sk_error *error);
    bool (*begin)(sk_state_store *store, sk_error *error);
    /* With a NULL value, removes the row. */
    bool (*write)(sk_state_store *store, const char *kind, const char *key, const char *value,
                  sk_error *error);
    /* Once this has succeeded, the writes survive a loss of power. If it fails, they may or may not. */
    bool (*commit)(sk_state_store *store, sk_error *error);
    void (*roll_back)(sk_state_store *store);
    void (*close)(sk_state_store *store);
};

/* FOLDER/catalog/catalog.db, which is made if it is not there. The caller has locked the folder. */
sk_state_store *sk_sqlite_store_open(const char *folder, sk_error *error);
/* Copies that file, even while a coordinator writes to it, to the same place under another folder. */
bool sk_sqlite_store_copy(const char *folder, const char *destination, sk_error *error) SK_CHECKED;

#endif
