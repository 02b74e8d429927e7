#include "worker/cte.h"

#include <stdlib.h>
#include <sys/queue.h>

/* A late task was sent before its query ended, so it cannot be many queries late. */
enum {
    REMEMBERED_QUERIES = 1024
};

typedef struct {
    uint32_t task;
    uint32_t fragment;
    sk_store *store; /* NULL while the task runs */
} cte_output;

typedef struct {
    uint32_t id;
    const char *name;
    sk_numbers listed_sinks;
    SK_LIST(cte_output) outputs;
    sk_numbers listed_sources;
    SK_LIST(sk_cte_source *) sources; /* registered and not yet ended */
    bool released;
} cte_entry;

typedef struct query_ctes {
    LIST_ENTRY(query_ctes) siblings;
    sk_arena *arena;
    uint64_t id;
    uint32_t version;
    SK_LIST(cte_entry *) entries;
} query_ctes;

struct sk_cte_manager {
    const char *worker;
    LIST_HEAD(, query_ctes) queries;
    uint64_t ended[REMEMBERED_QUERIES];
    size_t ended_count;
};

/* ---- Finding ---- */

static query_ctes *find_query(const sk_cte_manager *manager, uint64_t id) {
    query_ctes *query = LIST_FIRST(&manager->queries);
    while (query != NULL && query->id != id)
        query = LIST_NEXT(query, siblings);
    return query;
}

static cte_entry *find_entry(const query_ctes *query, uint32_t id) {
    for (size_t i = 0; query != NULL && i < query->entries.count; i++) {
        if (query->entries.items[i]->id == id)
            return query->entries.items[i];
    }
    return NULL;
}

static cte_output *find_output(const cte_entry *entry, uint32_t task) {
    SK_EACH (output, entry->outputs) {
        if (output->task == task)
            return output;
    }
    return NULL;
}

/* ---- What follows from a change ---- */

static bool is_freed(const cte_entry *entry) {
    return entry->released && entry->sources.count == 0;
}

static void remove_output(cte_entry *entry, cte_output *output) {
    sk_store_release(output->store);
    *output = entry->outputs.items[--entry->outputs.count];
}

static void tell_ready(const cte_entry *entry, sk_cte_source *source) {
    sk_stores stores = {sk_allocate(source->outputs.count * sizeof(sk_store *))};
    SK_EACH (task, source->outputs)
        stores.items[stores.count++] = find_output(entry, *task)->store;
    source->told = true;
    source->ready(source->context, stores, NULL);
    free(stores.items);
}

static void tell_lost(const sk_cte_manager *manager, const cte_entry *entry, sk_cte_source *source,
                      const char *why) {
    sk_error error;
    sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "task %u cannot read CTE \"%s\" on worker %s: %s",
               source->party.task, entry->name, manager->worker, why);
    source->told = true;
    source->ready(source->context, (sk_stores){0}, &error);
}

static void settle_source(const sk_cte_manager *manager, const cte_entry *entry, sk_cte_source *source) {
    bool gone = false;
    bool running = false;
    SK_EACH (task, source->outputs) {
        const cte_output *output = find_output(entry, *task);
        gone |= output == NULL;
        running |= output != NULL && output->store == NULL;
    }
    if (!sk_numbers_contain(entry->listed_sources, source->party.fragment))
        tell_lost(manager, entry, source, "a newer plan has no place for it");
    else if (gone)
        tell_lost(manager, entry, source, "some of its rows are gone");
    else if (!running)
        tell_ready(entry, source);
}

static void settle(const sk_cte_manager *manager, cte_entry *entry) {
    SK_EACH (source, entry->sources) {
        if (!(*source)->told)
            settle_source(manager, entry, *source);
    }
    while (is_freed(entry) && entry->outputs.count > 0)
        remove_output(entry, entry->outputs.items);
}

/* ---- Manifests ---- */

static void relist(sk_arena *arena, cte_entry *entry, const sk_manifest_entry *listed) {
    entry->listed_sinks = SK_CLONE(arena, listed->sinks);
    entry->listed_sources = SK_CLONE(arena, listed->sources);
    for (size_t i = entry->outputs.count; i-- > 0;) {
        if (!sk_numbers_contain(entry->listed_sinks, entry->outputs.items[i].fragment))
            remove_output(entry, &entry->outputs.items[i]);
    }
}

static const sk_manifest_entry *find_listed(const sk_manifest *manifest, uint32_t id) {
    static const sk_manifest_entry NOTHING = {0};
    SK_EACH (listed, manifest->entries) {
        if (listed->id == id)
            return listed;
    }
    return &NOTHING;
}

static query_ctes *add_query(sk_cte_manager *manager, uint64_t id) {
    sk_arena *arena = sk_arena_create();
    query_ctes *query = SK_NEW(arena, query_ctes);
    query->arena = arena;
    query->id = id;
    LIST_INSERT_HEAD(&manager->queries, query, siblings);
    return query;
}

void sk_cte_set_manifest(sk_cte_manager *manager, const sk_manifest *manifest) {
    query_ctes *query = find_query(manager, manifest->query);
    if (query == NULL && !sk_cte_query_has_ended(manager, manifest->query))
        query = add_query(manager, manifest->query);
    if (query == NULL || manifest->version < query->version)
        return;
    query->version = manifest->version;
    SK_EACH (listed, manifest->entries) {
        if (find_entry(query, listed->id) != NULL)
            continue;
        cte_entry *added = SK_NEW(query->arena, cte_entry);
        added->id = listed->id;
        added->name = sk_arena_text(query->arena, listed->name != NULL ? listed->name : "");
        SK_PUSH(query->arena, query->entries, added);
    }
    SK_EACH (entry, query->entries) {
        relist(query->arena, *entry, find_listed(manifest, (*entry)->id));
        settle(manager, *entry);
    }
}

/* ---- Sinks and sources ---- */

static bool counts_agree(const sk_cte_manager *manager, const cte_entry *entry, const sk_cte_party *party,
                         sk_error *error) {
    bool sinks_agree = party->counts.sink_num == entry->listed_sinks.count;
    if (sinks_agree && party->counts.source_num == entry->listed_sources.count)
        return true;
    return sk_fail(error, SK_STATE_INTERNAL,
                   "CTE \"%s\" on worker %s: task %u was given %s %u, but the manifest places %zu there",
                   entry->name, manager->worker, party->task, sinks_agree ? "source_num" : "sink_num",
                   sinks_agree ? party->counts.source_num : party->counts.sink_num,
                   sinks_agree ? entry->listed_sources.count : entry->listed_sinks.count);
}

static cte_entry *admit(const sk_cte_manager *manager, const sk_cte_party *party, sk_error *error) {
    const query_ctes *query = find_query(manager, party->query);
    cte_entry *entry = find_entry(query, party->counts.id);
    if (entry == NULL && sk_cte_query_has_ended(manager, party->query))
        sk_fail(error, SK_STATE_CANCELLED, "task %u came after its query had ended", party->task);
    else if (entry == NULL)
        sk_fail(error, SK_STATE_INTERNAL, "CTE %u of task %u is not in the manifest of worker %s",
                party->counts.id, party->task, manager->worker);
    else if (counts_agree(manager, entry, party, error))
        return entry;
    return NULL;
}

static bool refuse(const sk_cte_manager *manager, const cte_entry *entry, const sk_cte_party *party,
                   const char *role, bool listed, sk_error *error) {
    return sk_fail(error, SK_STATE_INTERNAL, "CTE \"%s\" on worker %s: task %u %s %s", entry->name,
                   manager->worker, party->task, listed ? "has already registered as a" : "is not a listed",
                   role);
}

bool sk_cte_add_sink(sk_cte_manager *manager, const sk_cte_party *sink, sk_error *error) {
    cte_entry *entry = admit(manager, sink, error);
    if (entry == NULL)
        return false;
    bool listed = sk_numbers_contain(entry->listed_sinks, sink->fragment);
    if (!listed || find_output(entry, sink->task) != NULL)
        return refuse(manager, entry, sink, "sink", listed, error);
    entry->released = false; /* if it was, the producer is running again */
    SK_PUSH(find_query(manager, sink->query)->arena, entry->outputs,
            (cte_output){sink->task, sink->fragment});
    return true;
}

void sk_cte_end_sink(sk_cte_manager *manager, const sk_cte_party *sink, sk_store *output) {
    cte_entry *entry = find_entry(find_query(manager, sink->query), sink->counts.id);
    cte_output *written = entry == NULL ? NULL : find_output(entry, sink->task);
    if (written == NULL || written->store != NULL)
        return;
    if (output == NULL)
        remove_output(entry, written);
    else
        written->store = sk_store_retain(output);
    settle(manager, entry);
}

void sk_cte_drop_output(sk_cte_manager *manager, uint64_t query, uint32_t task) {
    const query_ctes *holder = find_query(manager, query);
    for (size_t i = 0; holder != NULL && i < holder->entries.count; i++) {
        cte_entry *entry = holder->entries.items[i];
        cte_output *output = find_output(entry, task);
        if (output != NULL) {
            remove_output(entry, output);
            settle(manager, entry);
        }
    }
}

bool sk_cte_add_source(sk_cte_manager *manager, sk_cte_source *source, sk_error *error) {
    cte_entry *entry = admit(manager, &source->party, error);
    if (entry == NULL)
        return false;
    size_t places = 0;
    size_t taken = 0;
    SK_EACH (fragment, entry->listed_sources)
        places += *fragment == source->party.fragment;
    SK_EACH (other, entry->sources)
        taken += (*other)->party.task == source->party.task;
    if (taken >= places)
        return refuse(manager, entry, &source->party, "source", places > 0, error);
    source->told = false;
    SK_PUSH(find_query(manager, source->party.query)->arena, entry->sources, source);
    settle(manager, entry);
    return true;
}

void sk_cte_end_source(sk_cte_manager *manager, sk_cte_source *source) {
    cte_entry *entry = find_entry(find_query(manager, source->party.query), source->party.counts.id);
    for (size_t i = 0; entry != NULL && i < entry->sources.count; i++) {
        if (entry->sources.items[i] == source) {
            entry->sources.items[i] = entry->sources.items[--entry->sources.count];
            settle(manager, entry);
            return;
        }
    }
}

/* ---- Freeing ---- */

void sk_cte_release(sk_cte_manager *manager, uint64_t query, uint32_t cte) {
    cte_entry *entry = find_entry(find_query(manager, query), cte);
    if (entry != NULL) {
        entry->released = true;
        settle(manager, entry);
    }
}

void sk_cte_drop_query(sk_cte_manager *manager, uint64_t query) {
    query_ctes *dropped = find_query(manager, query);
    if (dropped == NULL)
        return;
    SK_EACH (entry, dropped->entries) {
        SK_EACH (output, (*entry)->outputs)
            sk_store_release(output->store);
    }
    LIST_REMOVE(dropped, siblings);
    sk_arena_destroy(dropped->arena);
}

void sk_cte_end_query(sk_cte_manager *manager, uint64_t query) {
    sk_cte_drop_query(manager, query);
    manager->ended[manager->ended_count++ % REMEMBERED_QUERIES] = query;
}

bool sk_cte_query_has_ended(const sk_cte_manager *manager, uint64_t query) {
    for (size_t i = 0; i < SK_MIN(manager->ended_count, REMEMBERED_QUERIES); i++) {
        if (manager->ended[i] == query)
            return true;
    }
    return false;
}

size_t sk_cte_entries(const sk_cte_manager *manager) {
    size_t count = 0;
    const query_ctes *query;
    LIST_FOREACH (query, &manager->queries, siblings) {
        SK_EACH (entry, query->entries)
            count += !is_freed(*entry) && (*entry)->listed_sinks.count + (*entry)->listed_sources.count > 0;
    }
    return count;
}

sk_cte_manager *sk_cte_manager_create(const char *worker) {
    sk_cte_manager *manager = sk_allocate(sizeof *manager);
    manager->worker = worker;
    return manager;
}

void sk_cte_manager_destroy(sk_cte_manager *manager) {
    if (manager == NULL)
        return;
    while (!LIST_EMPTY(&manager->queries))
        sk_cte_drop_query(manager, LIST_FIRST(&manager->queries)->id);
    free(manager);
}
