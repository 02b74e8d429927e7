#include "coordinator/source/object/prefix.h"

#include "skein/identifier.h"
#include "skein/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    KEYS_A_PAGE = 1000
};

static bool list(sk_arena *arena, const char *folder, bool recursive, sk_object_listing *listing,
                 size_t *requests, sk_error *error) {
    bool listed = sk_object_list(arena, folder, recursive, NULL, listing, error);
    *requests += 1 + (listed ? (listing->objects.count + listing->folders.count) / KEYS_A_PAGE : 0);
    return listed;
}

static const char *relative(const char *prefix, const char *url) {
    return url + strlen(prefix) + 1;
}

/* NULL if what the URL names belongs to no table. */
static sk_table_roots *find_roots(sk_arena *arena, sk_prefix *prefix, json_t *positions, const char *name,
                                  bool is_folder) {
    sk_path_meaning meaning = sk_classify_path(arena, name, is_folder);
    if (meaning.role == SK_ROLE_IGNORED || !*meaning.table)
        return NULL;
    const char *key = sk_fold_name(arena, meaning.table);
    if (!json_object_get(positions, key)) {
        json_object_set_new_nocheck(positions, key, json_integer((json_int_t)prefix->tables.count));
        SK_PUSH(arena, prefix->tables, (sk_table_roots){key, meaning.table});
    }
    return &prefix->tables.items[json_integer_value(json_object_get(positions, key))];
}

bool sk_prefix_list(sk_arena *arena, const char *url, sk_prefix *prefix, sk_error *error) {
    *prefix = (sk_prefix){0};
    sk_object_listing listing;
    if (!list(arena, url, false, &listing, &prefix->requests, error))
        return false;
    json_t *positions = json_object();
    SK_EACH (object, listing.objects) {
        sk_table_roots *roots = find_roots(arena, prefix, positions, relative(url, object->url), false);
        if (roots)
            SK_PUSH(arena, roots->objects, *object);
        else if (strcmp(relative(url, object->url), SK_OPTIONS_FILE) == 0)
            prefix->options = *object;
    }
    SK_EACH (folder, listing.folders) {
        sk_table_roots *roots = find_roots(arena, prefix, positions, relative(url, *folder), true);
        if (roots)
            SK_PUSH(arena, roots->folders, *folder);
    }
    json_decref(positions);
    return true;
}

/* ---- One table ---- */

typedef struct {
    sk_arena *arena;
    const char *prefix;
    sk_table_files *table;
} walk;

static sk_path_meaning classify(const walk *self, const char *url, bool is_folder) {
    return sk_classify_path(self->arena, relative(self->prefix, url), is_folder);
}

/* Some tools mark a folder with an empty object of its name. */
static void add_object(walk *self, const sk_object *object) {
    sk_path_meaning meaning = classify(self, object->url, false);
    bool is_marker =
        meaning.role == SK_ROLE_DATA && object->size == 0 && strcmp(meaning.format, "other") == 0;
    if (meaning.role == SK_ROLE_IGNORED || is_marker)
        return;
    sk_object copy = {sk_arena_text(self->arena, object->url), object->size,
                      sk_arena_text(self->arena, object->etag ? object->etag : "")};
    const char *problem =
        object->etag ? meaning.problem
                     : "the store lists it without an ETag, so reads cannot be pinned to one version";
    SK_PUSH(self->arena, self->table->files,
            (sk_store_file){relative(self->prefix, copy.url), copy, problem});
}

static const char *stamp_of(sk_arena *arena, const sk_object_listing *listing) {
    uint64_t hash = 0;
    SK_EACH (object, listing->objects) {
        hash = XXH3_64bits_withSeed(object->url, strlen(object->url), hash + (uint64_t)object->modified);
        hash = object->etag ? XXH3_64bits_withSeed(object->etag, strlen(object->etag), hash) : hash;
    }
    return sk_arena_format(arena, "%016" PRIx64, hash);
}

/* Adds the folder as the table's one file if it is a log. */
static bool add_if_log(walk *self, const char *folder, sk_error *error) {
    const char *name = strrchr(folder, '/') + 1;
    sk_path_meaning meaning = classify(self, folder, true);
    bool is_readable = strcmp(name, "_delta_log") == 0 || strcmp(name, "metadata") == 0;
    sk_object_listing listing = {0};
    if (is_readable && !list(self->arena, folder, false, &listing, &self->table->requests, error))
        return false;
    for (size_t i = 0; i < listing.objects.count && meaning.role != SK_ROLE_LAKE; i++)
        meaning = classify(self, listing.objects.items[i].url, false);
    if (meaning.role == SK_ROLE_LAKE)
        SK_PUSH(self->arena, self->table->files,
                (sk_store_file){relative(self->prefix, folder),
                                {folder, 0, stamp_of(self->arena, &listing)},
                                is_readable ? NULL : meaning.problem});
    return true;
}

static bool add_folder(walk *self, const char *folder, sk_error *error) {
    sk_object_listing listing;
    if (!list(self->arena, folder, false, &listing, &self->table->requests, error))
        return false;
    size_t before = self->table->files.count;
    SK_EACH (url, listing.folders) {
        if (!add_if_log(self, *url, error))
            return false;
        if (self->table->files.count > before)
            return true;
    }
    bool is_deep = false;
    SK_EACH (url, listing.folders)
        is_deep |= classify(self, *url, true).role != SK_ROLE_IGNORED;
    if (is_deep && !list(self->arena, folder, true, &listing, &self->table->requests, error))
        return false;
    SK_EACH (object, listing.objects)
        add_object(self, object);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const sk_store_file *)a)->name, ((const sk_store_file *)b)->name);
}

bool sk_prefix_list_table(sk_arena *arena, const char *url, const sk_table_roots *roots,
                          sk_table_files *table, sk_error *error) {
    *table = (sk_table_files){0};
    walk self = {arena, url, table};
    SK_EACH (object, roots->objects)
        add_object(&self, object);
    SK_EACH (folder, roots->folders)
        if (!add_folder(&self, *folder, error))
            return false;
    if (table->files.count > 1)
        qsort(table->files.items, table->files.count, sizeof(sk_store_file), compare_names);
    return true;
}
