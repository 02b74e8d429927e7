#include "coordinator/catalog/writes.h"

#include "coordinator/catalog/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/*
 * Follows the owner's name. The first release removes whatever it does not know under the bare name, so the
 * suffix keeps newer files from it if it is started again.
 */
#define OWNER_SUFFIX "-2"

struct sk_write_folder {
    sk_item item; /* the key is the number */
    sk_catalog *catalog;
    uint64_t number;
    sk_hex_text key;
    char *path;
};

static void destroy(void *item) {
    free(((sk_write_folder *)item)->path);
    free(item);
}

static void record_opening(void *context) {
    sk_write_folder *folder = context;
    sk_catalog *catalog = folder->catalog;
    sk_map_put(&catalog->open_writes, folder);
    const sk_write_folder *oldest = sk_map_after(catalog->open_writes, NULL);
    sk_state_put_epoch(&catalog->newest, sk_hex_key(catalog->head.epoch).text, folder->number,
                       oldest->number - 1);
}

char *sk_write_root(const sk_catalog *catalog) {
    if (catalog->warehouse)
        return sk_format("%s/" SK_ROOT_DURABLE "/%s" OWNER_SUFFIX, catalog->warehouse, catalog->head.owner);
    return sk_format("%s/%s" OWNER_SUFFIX, catalog->store ? SK_ROOT_DURABLE : SK_ROOT_TEMPORARY,
                     catalog->head.owner);
}

sk_write_folder *sk_write_folder_open(sk_catalog *catalog) {
    sk_write_folder *folder = sk_allocate(sizeof *folder);
    uint64_t number = ++catalog->last_write;
    char *root = sk_write_root(catalog);
    *folder =
        (sk_write_folder){{1, folder->key.text, destroy},
                          catalog,
                          number,
                          sk_hex_key(number),
                          sk_format("%s/%s-%" PRIx64, root, sk_hex_key(catalog->head.epoch).text, number)};
    free(root);
    sk_catalog_submit(catalog, record_opening, folder);
    return folder;
}

const char *sk_write_folder_path(const sk_write_folder *folder) {
    return folder->path;
}

static void record_closing(void *context) {
    const sk_write_folder *folder = context;
    sk_map_remove(&folder->catalog->open_writes, sk_hex_key(folder->number).text);
}

void sk_write_folder_close(sk_write_folder *folder) {
    if (folder)
        sk_catalog_submit(folder->catalog, record_closing, folder);
}

sk_write_status sk_write_status_of(const sk_catalog *catalog, const char *name) {
    sk_written_name parts;
    if (!sk_written_name_parse(name, &parts))
        return SK_WRITE_FOREIGN;
    /* A scratch folder serves one cluster at a time, so what an earlier coordinator left there is garbage. */
    if (strcmp(parts.owner, catalog->head.owner) != 0)
        return parts.temporary ? SK_WRITE_CLOSED : SK_WRITE_FOREIGN;
    const sk_epoch *epoch = sk_map_get(catalog->newest.epochs, parts.epoch);
    if (!epoch || parts.number > epoch->begun)
        return SK_WRITE_UNKNOWN;
    if (strcmp(parts.epoch, sk_hex_key(catalog->head.epoch).text) != 0)
        return SK_WRITE_EARLIER;
    return sk_map_get(catalog->open_writes, sk_hex_key(parts.number).text) ? SK_WRITE_OPEN : SK_WRITE_CLOSED;
}
