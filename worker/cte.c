#include "worker/cte.h"

#include <stdlib.h>
#include <sys/queue.h>

/* A late task was sent before its query ended, so it cannot be many queries late. */
enum {
    REMEMBERED_QUERIES = 1024
};

typedef enum {
    SINK_EXPECTED,
    SINK_RUNNING,
    SINK_FINISHED,
    SINK_FREED,
} sink_state;

typedef struct {
    uint32_t task;
    sink_state state;
    sk_store *output;
} cte_sink;
typedef SK_LIST(cte_sink) cte_sinks;

typedef struct {
    uint32_t id;
    const char *name;
    cte_sinks sinks;
    sk_numbers listed_sources;
    SK_LIST(sk_cte_source *) sources; /* registered and not yet ended */
    bool released;
} cte_entry;

typedef struct query_ctes {
    LIST_ENTRY(query_ctes) siblings;
    sk_arena *arena;
    uint64_t id;
    uint32_t plan_version;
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

static cte_sink *find_sink(cte_sinks sinks, uint32_t task) {
    SK_EACH (sink, sinks) {
        if (sink->task == task)
            return sink;
    }
    return NULL;
}

/* ---- What follows from a change ---- */

static bool is_freed(const cte_entry *entry) {
    return entry->released && entry->sources.count == 0;
}

static bool has_sink(const cte_entry *entry, sink_state state) {
    SK_EACH (sink, entry->sinks) {
        if (sink->state == state)
            return true;
    }
    return false;
}

static void tell_ready(const cte_entry *entry, sk_cte_source *source) {
    sk_stores outputs = {sk_allocate(entry->sinks.count * sizeof(sk_store *))};
    SK_EACH (sink, entry->sinks)
        outputs.items[outputs.count++] = sink->output;
    source->told = true;
    source->ready(source->context, outputs, NULL);
    free(outputs.items);
}

static void tell_lost(const sk_cte_manager *manager, const cte_entry *entry, sk_cte_source *source,
                      const char *why) {
    sk_error error;
    sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "task %u cannot read CTE \"%s\" on worker %s: %s",
               source->party.task, entry->name, manager->worker, why);
    source->told = true;
    source->ready(source->context, (sk_stores){0}, &error);
}

static void settle(const sk_cte_manager *manager, cte_entry *entry) {
    bool complete = !has_sink(entry, SINK_EXPECTED) && !has_sink(entry, SINK_RUNNING);
    SK_EACH (waiting, entry->sources) {
        sk_cte_source *source = *waiting;
        if (source->told)
            continue;
        if (!sk_numbers_contain(entry->listed_sources, source->party.task))
            tell_lost(manager, entry, source, "a newer plan has no place for it");
        else if (has_sink(entry, SINK_FREED))
            tell_lost(manager, entry, source, "its rows were freed");
        else if (complete)
            tell_ready(entry, source);
    }
    if (!is_freed(entry))
        return;
    SK_EACH (sink, entry->sinks) {
        if (sink->state == SINK_FINISHED) {
            sk_store_release(sink->output);
            *sink = (cte_sink){sink->task, SINK_FREED, NULL};
        }
    }
}

/* ---- Manifests ---- */

static void relist(sk_arena *arena, cte_entry *entry, const sk_manifest_entry *listed) {
    cte_sinks sinks = {0};
    SK_EACH (task, listed->sinks) {
        const cte_sink *known = find_sink(entry->sinks, *task);
        SK_PUSH(arena, sinks, known != NULL ? *known : (cte_sink){*task, SINK_EXPECTED, NULL});
        if (known == NULL)
            entry->released = false; /* the producer is to run again */
    }
    SK_EACH (sink, entry->sinks) {
        if (find_sink(sinks, sink->task) == NULL)
            sk_store_release(sink->output);
    }
    entry->sinks = sinks;
    entry->listed_sources = SK_CLONE(arena, listed->sources);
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
    if (query == NULL || manifest->plan_version < query->plan_version)
        return;
    query->plan_version = manifest->plan_version;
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
    bool sinks_agree = party->counts.sink_num == entry->sinks.count;
    if (sinks_agree && party->counts.source_num == entry->listed_sources.count)
        return true;
    return sk_fail(error, SK_STATE_INTERNAL,
                   "CTE \"%s\" on worker %s: task %u was given %s %u, but the manifest places %zu there",
                   entry->name, manager->worker, party->task, sinks_agree ? "source_num" : "sink_num",
                   sinks_agree ? party->counts.source_num : party->counts.sink_num,
                   sinks_agree ? entry->listed_sources.count : entry->sinks.count);
}

static cte_entry *admit(const sk_cte_manager *manager, const sk_cte_party *party, sk_error *error) {
    const query_ctes *query = find_query(manager, party->query);
    cte_entry *entry = find_entry(query, party->counts.id);
    if (entry == NULL && sk_cte_query_has_ended(manager, party->query))
        sk_fail(error, SK_STATE_CANCELLED, "task %u came after its query had ended", party->task);
    else if (entry == NULL)
        sk_fail(error, SK_STATE_INTERNAL, "CTE %u of task %u is not in the manifest of worker %s",
                party->counts.id, party->task, manager->worker);
    else if (party->plan_version < query->plan_version || counts_agree(manager, entry, party, error))
        return entry; /* the counts of an older plan have been replaced */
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
    cte_sink *listed = find_sink(entry->sinks, sink->task);
    if (listed == NULL || listed->state == SINK_RUNNING || listed->state == SINK_FINISHED)
        return refuse(manager, entry, sink, "sink", listed != NULL, error);
    if (listed->state == SINK_FREED)
        entry->released = false;
    listed->state = SINK_RUNNING;
    return true;
}

void sk_cte_end_sink(sk_cte_manager *manager, const sk_cte_party *sink, sk_store *output) {
    cte_entry *entry = find_entry(find_query(manager, sink->query), sink->counts.id);
    cte_sink *listed = entry == NULL ? NULL : find_sink(entry->sinks, sink->task);
    if (listed == NULL || listed->state != SINK_RUNNING)
        return;
    listed->state = output == NULL ? SINK_EXPECTED : SINK_FINISHED;
    listed->output = output == NULL ? NULL : sk_store_retain(output);
    settle(manager, entry);
}

bool sk_cte_add_source(sk_cte_manager *manager, sk_cte_source *source, sk_error *error) {
    cte_entry *entry = admit(manager, &source->party, error);
    if (entry == NULL)
        return false;
    size_t places = 0;
    size_t taken = 0;
    SK_EACH (task, entry->listed_sources)
        places += *task == source->party.task;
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
        SK_EACH (sink, (*entry)->sinks)
            sk_store_release(sink->output);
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
            count += !is_freed(*entry) && (*entry)->sinks.count + (*entry)->listed_sources.count > 0;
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
