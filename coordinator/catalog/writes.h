/*
 * A write: a folder on the workers, ROOT/OWNER/EPOCH-NUMBER, whose files are safe for as long as it is open.
 *
 * The state records the last number of each epoch as the write begins. A file with a greater number, or of an
 * epoch that the state lacks, therefore shows that the state is an old copy, and not that a write has failed.
 * For that, no file may be written until sk_catalog_sync has stored the number.
 */
#ifndef SKEIN_CATALOG_WRITES_H
#define SKEIN_CATALOG_WRITES_H

#include "coordinator/catalog/catalog.h"

typedef struct sk_write_folder sk_write_folder;

/* ROOT/OWNER, on the heap. With a warehouse it is a URL there, and so are the folders and their files' names.
 */
char *sk_write_root(const sk_catalog *catalog);

/* On the loop. Closing frees it; the files in it that no table lists are then removed. Close takes NULL. */
sk_write_folder *sk_write_folder_open(sk_catalog *catalog);
const char *sk_write_folder_path(const sk_write_folder *folder);
void sk_write_folder_close(sk_write_folder *folder);

typedef enum {
    SK_WRITE_FOREIGN, /* another cluster's, which shares the data folder */
    SK_WRITE_UNKNOWN, /* this cluster's, but the state has never seen it begin */
    SK_WRITE_EARLIER, /* of an earlier epoch */
    SK_WRITE_OPEN,
    SK_WRITE_CLOSED,
} sk_write_status;

/* On the catalog's thread: of the write that a file's name belongs to. */
sk_write_status sk_write_status_of(const sk_catalog *catalog, const char *name);

#endif
