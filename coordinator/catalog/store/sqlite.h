/* A store in a SQLite file. One thread uses it at a time. */
#ifndef SKEIN_CATALOG_STORE_SQLITE_H
#define SKEIN_CATALOG_STORE_SQLITE_H

#include "coordinator/catalog/store/store.h"

/* The file, and the folder that holds it, are made if they are not there. A NULL path means memory. */
sk_state_store *sk_sqlite_store_open(const char *path, sk_error *error);

#endif
