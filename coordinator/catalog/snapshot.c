#include "coordinator/catalog/snapshot.h"

#include "coordinator/catalog/model/problem.h"
#include "coordinator/catalog/model/splits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    sk_cluster cluster;
    atomic_uint references;
    sk_arena *arena;
    sk_catalog_state state;
    const sk_cluster *parent; /* NULL unless it is private */
    const sk_cluster *origin; /* NULL, or the private snapshot that it renews, whose tables it has */

    bool extends; /* its parent, by these */
    SK_LIST(sk_table) added;
    sk_callback release;
    void *context;
} counted_snapshot;

static counted_snapshot *counted(const sk_cluster *snapshot) {
    return (counted_snapshot *)snapshot;
}

static counted_snapshot *begin_snapshot(const sk_catalog_state *state, const sk_cluster *parent) {
    static _Atomic uint64_t last_version;
    sk_arena *arena = sk_arena_create();
    counted_snapshot *made = SK_NEW(arena, counted_snapshot);
    *made = (counted_snapshot){
        {++last_version}, 1, arena, sk_state_copy(state), parent ? sk_snapshot_retain(parent) : NULL};
    if (parent)
        made->cluster.workers = parent->workers;
    return made;
}

static int compare_names(const sk_table *a, const sk_table *b) {
    int order =
        strcasecmp(a->schema ? a->schema : SK_SCHEMA_PUBLIC, b->schema ? b->schema : SK_SCHEMA_PUBLIC);
    return order ? order : strcasecmp(a->name, b->name);
}

/* Of tables with one name, one that has a problem comes first, since its problem is that very clash. */
static int compare_tables(const void *first, const void *second) {
    const sk_table *a = first;
    const sk_table *b = second;
    int order = compare_names(a, b);
    return order ? order : (a->problem == NULL) - (b->problem == NULL);
}

static void drop_namesakes(counted_snapshot *made) {
    sk_table *tables = made->cluster.tables.items;
    size_t kept = 0;
    for (size_t i = 0; i < made->cluster.tables.count; i++) {
        if (kept == 0 || compare_names(&tables[kept - 1], &tables[i]) != 0)
            tables[kept++] = tables[i];
        else if (!tables[kept - 1].problem)
            tables[kept - 1].problem =
                "two sources of tables, such as a worker's folder and a store, have this name";
    }
    made->cluster.tables.count = kept;
}

static void list_tables(counted_snapshot *made) {
    const char *awaiting = sk_workers_problem(made->arena, made->state.workers);
    SK_MAP_EACH(sk_table_version, version, made->state.tables) {
        if (sk_version_is_void(version))
            continue;
        sk_table table = sk_version_table(version);
        table.statistics = sk_state_statistics(&made->state, version->id);
        bool is_unsure = awaiting && strcmp(version->definition->source, SK_SOURCE_WORKERS) == 0;
        table.problem = is_unsure ? awaiting : sk_version_problem(made->arena, version, &made->state);
        SK_PUSH(made->arena, made->cluster.tables, table);
    }
    if (made->cluster.tables.count > 1)
        qsort(made->cluster.tables.items, made->cluster.tables.count, sizeof(sk_table), compare_tables);
    drop_namesakes(made);
}

static void add_view(counted_snapshot *made, const sk_catalog_object *view, sk_map *visited) {
    if (!view || sk_map_get(*visited, view->item.key))
        return;
    const sk_table_version *namesake =
        sk_state_table(&made->state, SK_SOURCE_WORKERS, view->schema, view->name);
    if (namesake && !sk_version_is_void(namesake))
        return;
    sk_map_put(visited, sk_item_retain(view));
    for (size_t i = 0; i + 1 < view->reads.count; i += 2)
        add_view(
            made,
            sk_state_object(&made->state, SK_OBJECT_VIEW, view->reads.items[i], view->reads.items[i + 1]),
            visited);
    SK_PUSH(made->arena, made->cluster.views, (sk_view){view->name, view->sql, view->schema});
}

static const sk_cluster *finish_snapshot(counted_snapshot *made) {
    list_tables(made);
    sk_map visited = {0};
    SK_MAP_EACH(sk_catalog_object, object, made->state.objects)
    if (strcmp(object->kind, SK_OBJECT_VIEW) == 0)
        add_view(made, object, &visited);
    else if (strcmp(object->kind, SK_OBJECT_MACRO) == 0)
        SK_PUSH(made->arena, made->cluster.macros, (sk_view){object->name, object->sql, object->schema});
    sk_map_clear(&visited);
    return &made->cluster;
}

const sk_cluster *sk_snapshot_create(const sk_catalog_state *state, sk_connection_test connected,
                                     void *context) {
    counted_snapshot *made = begin_snapshot(state, NULL);
    SK_MAP_EACH(sk_worker_record, worker, state->workers)
    SK_PUSH(
        made->arena, made->cluster.workers,
        (sk_member){.name = worker->item.key,
                    .address = worker->address,
                    .usable = !worker->draining && connected(context, worker->item.key, worker->listed_on),
                    .id = worker->id});
    return finish_snapshot(made);
}

const sk_cluster *sk_snapshot_of_state(const sk_cluster *parent, const sk_catalog_state *state) {
    return finish_snapshot(begin_snapshot(state, parent));
}

const sk_cluster *sk_snapshot_extend(const sk_cluster *parent, const sk_table *tables, size_t count,
                                     sk_callback release, void *context) {
    counted_snapshot *made = begin_snapshot(&counted(parent)->state, parent);
    made->release = release;
    made->context = context;
    made->extends = true;
    made->cluster.views = parent->views;
    made->cluster.macros = parent->macros;
    made->cluster.tables = SK_CLONE(made->arena, parent->tables);
    for (const sk_table *table = tables; table != tables + count; table++) {
        SK_PUSH(made->arena, made->added, *table);
        size_t at = 0;
        while (at < made->cluster.tables.count && compare_names(&made->cluster.tables.items[at], table) != 0)
            at++;
        if (at == made->cluster.tables.count)
            SK_PUSH(made->arena, made->cluster.tables, *table);
        else
            made->cluster.tables.items[at] = *table;
    }
    return &made->cluster;
}

static void keep_written(void *state, const void *newest, const void *old) {
    const sk_table_version *table = old ? old : newest;
    if (strcmp(table->definition->source, SK_SOURCE_WRITTEN) != 0)
        return;
    if (old)
        sk_state_put_table(state, sk_version_edit(table));
    else
        sk_state_remove_table(state, table->id);
}

const sk_cluster *sk_snapshot_renew(const sk_cluster *old, const sk_cluster *newest) {
    const counted_snapshot *private = counted(old);
    if (!private->parent)
        return sk_snapshot_retain(newest);
    const sk_cluster *base = old;
    while (counted(base)->parent)
        base = counted(base)->parent;
    if (base == newest)
        return sk_snapshot_retain(old);
    const sk_cluster *renewed;
    if (private->extends) {
        const sk_cluster *parent = sk_snapshot_renew(private->parent, newest);
        renewed = sk_snapshot_extend(parent, private->added.items, private->added.count, NULL, NULL);
        sk_snapshot_release(parent);
    } else {
        sk_catalog_state state = sk_state_copy(&counted(newest)->state);
        sk_map_compare(counted(newest)->state.tables, private->state.tables, keep_written, &state);
        sk_map_clear(&state.objects);
        state.objects = sk_map_copy(private->state.objects);
        renewed = sk_snapshot_of_state(newest, &state);
        sk_state_clear(&state);
    }
    counted(renewed)->origin = sk_snapshot_retain(old);
    return renewed;
}

const sk_catalog_state *sk_snapshot_state(const sk_cluster *snapshot) {
    return &counted(snapshot)->state;
}

bool sk_snapshot_is_in_use(const sk_cluster *snapshot) {
    return counted(snapshot)->references > 1;
}

const sk_cluster *sk_snapshot_retain(const sk_cluster *snapshot) {
    counted(snapshot)->references++;
    return snapshot;
}

void sk_snapshot_release(const sk_cluster *snapshot) {
    counted_snapshot *self = counted(snapshot);
    if (!self || --self->references > 0)
        return;
    if (self->release)
        self->release(self->context);
    sk_snapshot_release(self->parent);
    sk_snapshot_release(self->origin);
    sk_state_clear(&self->state);
    sk_arena_destroy(self->arena);
}
