#include "coordinator/source/object/intake.h"

#include "coordinator/catalog/model/pack.h"
#include "skein/identifier.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

/* No listed file has this name, which is a hidden one's. */
#define FAILURE_FILE ".listing"

static sk_listed_table *open_table(const sk_store_place *store, const char *name) {
    return sk_listed_open(store->tables, store->url, store->schema, name);
}

static const sk_table_version *version_of(const sk_store_place *store, const char *name) {
    return sk_listed_version(store->tables, store->url, store->schema, name);
}

static const sk_description *describe_problem(const char *label, const char *problem) {
    json_t *part = json_pack("{ss? ss}", "label", label, "problem", problem);
    part = part ? part : json_pack("{ss}", "problem", "the store gave a name or a message that is not UTF-8");
    const sk_description *description = sk_description_parse(part, &(sk_map){0}, &(sk_error){0});
    json_decref(part);
    return description;
}

/* Changes nothing if the table has this very copy, which then keeps its description. */
static void put_file(const sk_store_place *store, const char *table, const char *name, sk_copy copy,
                     const char *problem) {
    const sk_table_version *version = version_of(store, table);
    const sk_file *old = version ? sk_map_get(version->files, name) : NULL;
    if (old && sk_copies_are_one(old->copies.items, &copy))
        return;
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft_new(name, SK_FILE_PLAIN);
    copy.description = problem ? describe_problem(copy.identity, problem) : NULL;
    sk_file_add_holder(arena, &draft, &copy, (sk_holder){SK_ANY_WORKER})->description = copy.description;
    sk_listed_table *open = open_table(store, table);
    sk_listed_set_file(open, name, sk_file_create(&draft));
    open->urgent |= problem != NULL;
    sk_item_release(copy.description);
    sk_arena_destroy(arena);
}

static void fail_table(const sk_store_place *store, const char *table, const char *failure) {
    sk_arena *arena = sk_arena_create();
    const char *stamp = sk_arena_format(arena, "%" PRIx64, XXH3_64bits(failure, strlen(failure)));
    put_file(store, table, FAILURE_FILE, (sk_copy){stamp, store->url}, failure);
    sk_arena_destroy(arena);
}

static int compare_with_file(const void *name, const void *file) {
    return strcmp(name, ((const sk_store_file *)file)->name);
}

static void remove_unlisted(const sk_store_place *store, const char *table, const sk_table_files *listed) {
    const sk_table_version *version = version_of(store, table);
    sk_map files = version ? sk_map_copy(version->files) : (sk_map){0};
    SK_MAP_EACH(sk_file, file, files)
    if (listed->files.count == 0 || !bsearch(file->item.key, listed->files.items, listed->files.count,
                                             sizeof(sk_store_file), compare_with_file))
        sk_listed_set_file(open_table(store, table), file->item.key, NULL);
    sk_map_clear(&files);
}

static void set_options(const sk_store_place *store, const sk_store_table *table) {
    const sk_table_version *version = version_of(store, table->name);
    if (!version || sk_texts_equal(version->definition->properties, table->options))
        return;
    sk_table_version *working = open_table(store, table->name)->working;
    sk_table_definition model = *working->definition;
    model.properties = table->options;
    const sk_table_definition *definition = sk_table_definition_create(&model);
    sk_version_define(working, definition);
    sk_item_release(definition);
}

void sk_store_take_table(const sk_store_place *store, const sk_store_table *table, bool urgent) {
    if (table->failure) {
        fail_table(store, table->name, table->failure);
        return;
    }
    const char *reading =
        table->options
            ? sk_arena_format(table->arena, "%" PRIx64, XXH3_64bits(table->options, strlen(table->options)))
            : NULL;
    SK_EACH (file, table->listed.files)
        put_file(store, table->name, file->name,
                 (sk_copy){file->object.etag, file->object.url, reading, .size = file->object.size},
                 file->problem);
    remove_unlisted(store, table->name, &table->listed);
    set_options(store, table);
    sk_listed_table *open = sk_listed_find(store->tables, store->url, store->schema, table->name);
    if (open)
        open->urgent |= urgent;
}

static bool is_in_schema(const sk_store_place *store, const sk_table_version *version) {
    const char *schema = version->definition->schema;
    return strcasecmp(schema ? schema : SK_SCHEMA_PUBLIC, store->schema) == 0;
}

void sk_store_fail_tables(const sk_store_place *store, const char *failure) {
    sk_map versions = sk_listed_versions(store->tables, store->url);
    SK_MAP_EACH(sk_table_version, version, versions)
    if (is_in_schema(store, version))
        fail_table(store, version->definition->name, failure);
    sk_map_clear(&versions);
}

void sk_store_keep_tables(const sk_store_place *store, const json_t *names) {
    sk_arena *arena = sk_arena_create();
    sk_map versions = sk_listed_versions(store->tables, store->url);
    SK_MAP_EACH(sk_table_version, version, versions)
    if (is_in_schema(store, version) &&
        !json_object_get(names, sk_fold_name(arena, version->definition->name)))
        remove_unlisted(store, version->definition->name, &(sk_table_files){0});
    sk_map_clear(&versions);
    sk_arena_destroy(arena);
}
