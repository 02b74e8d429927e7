/*
 * The readers of Iceberg's and Delta's metadata, and of deletion vectors. An input is files with "\n--\n"
 * between them, and its first byte chooses what they are: the metadata, the manifest list and manifests;
 * commits; or a vector.
 */
#include "common/lake/lake.h"
#include "skein/lake.h"
#include "skein/wire.h"
#include "worker/source/lake/vector.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define SEPARATOR "\n--\n"

typedef SK_LIST(sk_bytes) file_list;

static bool list_files(const sk_lake_storage *storage, sk_arena *arena, const char *folder, const char *after,
                       sk_object_listing *listing, sk_error *error) {
    (void)after, (void)error;
    bool delta = strstr(folder, SK_DELTA_FOLDER) != NULL;
    for (size_t i = 0; i < (delta ? ((const file_list *)storage->context)->count : 1); i++)
        SK_PUSH(arena, listing->objects,
                (sk_object){
                    sk_arena_format(arena, delta ? "%s/%020zu.json" : "%s/%zu.metadata.json", folder, i)});
    return true;
}

/* A file is named by its position. */
static bool read_file(const sk_lake_storage *storage, const char *location, sk_buffer *content,
                      sk_error *error) {
    const file_list *files = storage->context;
    size_t position = strtoul(sk_lake_file_name(location), NULL, 10);
    if (position >= files->count)
        return sk_fail(error, SK_STATE_IO, "no such file");
    sk_buffer_add(content, files->items[position].data, files->items[position].size);
    return true;
}

static void scan_with_each_column(sk_arena *arena, sk_lake_snapshot *snapshot) {
    static const char *const literals[] = {"1", "2024-01-02"};
    sk_lake_filter filter = {.any = true};
    SK_EACH (column, snapshot->columns) {
        for (size_t i = 0; i < SK_COUNT(literals); i++) {
            sk_bytes text = {(const uint8_t *)literals[i], strlen(literals[i])};
            sk_lake_test test = {column, sk_lake_value_parse(arena, column->type, text), .equal = true,
                                 .below = i > 0};
            SK_PUSH(arena, filter.parts, (sk_lake_filter){test});
        }
    }
    sk_lake_scan scan = {arena, &filter};
    sk_error error;
    if (sk_lake_snapshot_list(snapshot, &scan, &error))
        SK_EACH (file, scan.files)
            if (file->rows == 0 || file->locator[0] != '{')
                abort();
    json_decref(scan.detail);
}

static void read_table(sk_arena *arena, const char *folder, sk_bytes input, sk_lake_at at) {
    file_list files = {0};
    for (const uint8_t *end;
         (end = memmem(input.data, input.size, SEPARATOR, strlen(SEPARATOR))) && files.count < 4;) {
        SK_PUSH(arena, files, (sk_bytes){input.data, (size_t)(end - input.data)});
        input.size -= (size_t)(end - input.data) + strlen(SEPARATOR);
        input.data = end + strlen(SEPARATOR);
    }
    SK_PUSH(arena, files, input);
    sk_lake_cache *cache = sk_lake_cache_create(1 << 20);
    sk_error error;
    sk_lake_snapshot *snapshot =
        sk_lake_open(cache, &(sk_lake_storage){"w", list_files, read_file, &files}, folder, at, &error);
    if (snapshot)
        scan_with_each_column(arena, snapshot);
    sk_lake_snapshot_destroy(snapshot);
    sk_lake_cache_destroy(cache);
}

static void use_vector(roaring_bitmap_t *deleted) {
    for (uint32_t row = 0; deleted && row < 1 << 18; row += 4099)
        (void)roaring_bitmap_contains(deleted, row);
    if (deleted)
        roaring_bitmap_free(deleted);
}

/* The frame is put around it here, since a fuzzer would not find the checksum. */
static void read_vector(sk_arena *arena, sk_bytes input, uint64_t rows) {
    sk_buffer frame = {0};
    sk_wire_add(&frame, input.size, 4);
    sk_buffer_add(&frame, input.data, input.size);
    sk_wire_add(&frame, crc32_z(0, input.data, input.size), 4);
    sk_error error;
    use_vector(sk_vector_from_frame((sk_bytes){(const uint8_t *)frame.data, frame.size}, rows, &error));
    use_vector(sk_vector_from_z85(sk_arena_text_n(arena, (const char *)input.data, input.size),
                                  input.size / 2, rows, &error));
    sk_buffer_free(&frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    sk_arena *arena = sk_arena_create();
    sk_bytes rest = {data + 1, size - 1};
    sk_lake_at at = {data[0] / 3 % 4, 1, "tag"};
    if (data[0] % 3 == 2)
        read_vector(arena, rest, data[0] / 3);
    else
        read_table(arena, data[0] % 3 ? "t/" SK_DELTA_FOLDER : "t/" SK_ICEBERG_FOLDER, rest, at);
    sk_arena_destroy(arena);
    return 0;
}
