#include "coordinator/source/object/lister.h"

#include "skein/paths.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    THREADS = 16,
    OPTIONS_LIMIT = 16 << 20
};

struct sk_store_lister {
    const char *url;
    sk_table_listener changed;
    void *context;
    json_t *reported; /* by table: a hash of what was last reported, or 0 for a failure */
    json_t *options;
    char *options_etag;
};

typedef struct {
    const sk_table_roots *roots;
    const char *options;
    uint64_t hash;
    size_t requests;
} table_job;

typedef struct {
    const sk_store_lister *lister;
    SK_LIST(table_job) jobs;
} pass;

sk_store_lister *sk_store_lister_create(const char *url, sk_table_listener changed, void *context) {
    sk_store_lister *lister = sk_allocate(sizeof *lister);
    *lister = (sk_store_lister){url, changed, context};
    return lister;
}

void sk_store_lister_destroy(sk_store_lister *lister) {
    json_decref(lister->reported);
    json_decref(lister->options);
    free(lister->options_etag);
    free(lister);
}

static uint64_t mix(uint64_t hash, const char *text) {
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
}

static uint64_t hash_table(const sk_store_table *table) {
    uint64_t hash = mix(0, table->options);
    SK_EACH (file, table->listed.files)
        hash = mix(mix(hash + file->object.size, file->name), file->object.etag);
    return table->failure ? 0 : hash | 1;
}

static bool list_table(void *context, size_t index, sk_error *error) {
    const pass *self = context;
    table_job *job = &self->jobs.items[index];
    sk_arena *arena = sk_arena_create();
    sk_store_table *table = SK_NEW(arena, sk_store_table);
    *table =
        (sk_store_table){arena, sk_arena_text(arena, job->roots->name), sk_arena_text(arena, job->options)};
    if (!sk_prefix_list_table(arena, self->lister->url, job->roots, &table->listed, error)) {
        table->failure = sk_arena_text(arena, error->message);
        if (strcmp(error->sqlstate, SK_STATE_CANCELLED) == 0) {
            sk_arena_destroy(arena);
            return false;
        }
    }
    uint64_t before = job->hash;
    job->hash = hash_table(table);
    job->requests = table->listed.requests;
    if (job->hash == before && !table->failure)
        sk_arena_destroy(arena);
    else
        self->lister->changed(self->lister->context, table);
    return true;
}

/* Returns whether they could be read. A change makes every table's last report out of date. */
static bool read_options(sk_store_lister *lister, const sk_object *file, sk_error *error) {
    bool same = file->url
                    ? file->etag && lister->options_etag && strcmp(file->etag, lister->options_etag) == 0
                    : lister->options == NULL;
    if (same)
        return true;
    sk_buffer text = {0};
    bool ok = !file->url || sk_object_read(file->url, OPTIONS_LIMIT, &text, error);
    if (ok) {
        json_decref(lister->options);
        lister->options =
            file->url ? sk_table_options_parse((sk_bytes){(const uint8_t *)text.data, text.size}) : NULL;
        free(lister->options_etag);
        lister->options_etag = sk_copy_text(file->etag);
        json_object_clear(lister->reported);
    }
    sk_buffer_free(&text);
    return ok;
}

static const char *options_text(sk_arena *arena, json_t *options, const char *table) {
    char *dumped = json_dumps(sk_table_options_find(options, table), JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = sk_arena_text(arena, dumped);
    free(dumped);
    return text;
}

static json_t *list_tables(sk_store_lister *lister, sk_arena *arena, const sk_prefix *prefix,
                           const json_t *wanted, size_t *requests, sk_error *error) {
    pass self = {lister};
    json_t *reported = json_object();
    SK_EACH (roots, prefix->tables) {
        json_int_t hash = json_integer_value(json_object_get(lister->reported, roots->key));
        json_object_set_new_nocheck(reported, roots->key, json_integer(hash));
        if (!wanted || json_object_get(wanted, roots->key) ||
            !json_object_get(lister->reported, roots->key) || roots->folders.count == 0)
            SK_PUSH(arena, self.jobs,
                    (table_job){roots, options_text(arena, lister->options, roots->name), (uint64_t)hash});
    }
    if (!sk_in_parallel(self.jobs.count, THREADS, list_table, &self, error)) {
        json_decref(reported);
        return NULL;
    }
    SK_EACH (job, self.jobs) {
        json_integer_set(json_object_get(reported, job->roots->key), (json_int_t)job->hash);
        *requests += job->requests;
    }
    return reported;
}

json_t *sk_store_lister_run(sk_store_lister *lister, const json_t *wanted, size_t *requests,
                            sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_prefix prefix;
    bool listed =
        sk_prefix_list(arena, lister->url, &prefix, error) && read_options(lister, &prefix.options, error);
    *requests = prefix.requests;
    json_t *reported = listed ? list_tables(lister, arena, &prefix, wanted, requests, error) : NULL;
    json_decref(lister->reported);
    lister->reported = reported;
    sk_arena_destroy(arena);
    return json_deep_copy(reported);
}
