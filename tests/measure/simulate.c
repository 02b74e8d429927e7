/*
 * Usage: simulate LAYOUT SQL WORKERS SPLITS SEED
 * Scales the layout's large tables up to so many splits in all, each with three holders, runs the query in a
 * simulation with stragglers and losses, and prints what that cost the coordinator as JSON.
 */
#include "tests/unit/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_PER_SPLIT = 1000000,
    SPLITS_PER_FILE = 8,
    HOLDERS = 3,
    LARGE_TABLE_RATIO = 100,
    LOSSES = 2
};

#define STRAGGLERS 0.1

static void add_splits(sk_arena *arena, sk_table *table, uint64_t count, sk_numbers workers,
                       uint64_t *files) {
    sk_split split = {.name = table->name, .length = ROWS_PER_SPLIT, .rows = ROWS_PER_SPLIT};
    table->splits.count = 0;
    for (uint64_t i = 0; i < count; i++) {
        split.first = i % SPLITS_PER_FILE * ROWS_PER_SPLIT;
        if (split.first == 0) {
            split.locator =
                sk_arena_format(arena, "%s/part-%06" PRIu64 ".parquet", table->name, i / SPLITS_PER_FILE);
            split.workers = (sk_numbers){0};
            for (uint64_t holder = 0; holder < HOLDERS; holder++)
                sk_numbers_add(arena, &split.workers, (uint32_t)((*files + holder) % workers.count));
            ++*files;
        }
        SK_PUSH(arena, table->splits, split);
    }
    table->split_count = count;
    table->rows = count * ROWS_PER_SPLIT;
}

/* A small table stays as it is, and is on every worker. */
static void scale_up(sk_arena *arena, sk_cluster *cluster, uint32_t count, uint64_t splits) {
    sk_numbers workers = {0};
    cluster->workers.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = sk_arena_format(arena, "w%04u", i);
        SK_PUSH(arena, cluster->workers, (sk_member){name, name, true});
        SK_PUSH(arena, workers, i);
    }
    uint64_t most = 0;
    uint64_t total = 0;
    uint64_t files = 0;
    SK_EACH (table, cluster->tables)
        most = SK_MAX(most, table->rows);
    SK_EACH (table, cluster->tables)
        total += table->rows >= most / LARGE_TABLE_RATIO ? table->rows : 0;
    SK_EACH (table, cluster->tables)
        if (table->rows >= most / LARGE_TABLE_RATIO && total > 0)
            add_splits(arena, table, (splits * table->rows + total - 1) / total, workers, &files);
        else
            SK_EACH (split, table->splits)
                split->workers = workers;
}

static bool run(sk_arena *arena, sk_binder *binder, char **arguments, sk_error *error) {
    json_t *layout = json_load_file(arguments[1], 0, NULL);
    char *text = json_dumps(layout, 0);
    sk_cluster *cluster = sk_layout_parse(arena, text, text ? strlen(text) : 0, error);
    json_decref(layout);
    free(text);
    uint32_t workers = (uint32_t)SK_MAX(strtoul(arguments[3], NULL, 10), (unsigned long)HOLDERS);
    if (!cluster)
        return false;
    scale_up(arena, cluster, workers, strtoull(arguments[4], NULL, 10));
    sk_binding *binding = sk_binding_begin(binder, cluster, "UTC", error);
    if (!binding)
        return false;
    const sk_statement *statement = sk_binding_bind(binding, arena, arguments[2], error);
    sk_binding_end(binding);

    simulation_options options = {strtoull(arguments[5], NULL, 10), sk_settings_defaults(), STRAGGLERS,
                                  LOSSES, 20 * workers};
    options.settings.fallback = SK_FALLBACK_ERROR;
    simulation_outcome outcome;
    if (!statement || !simulate(statement, cluster, &options, &outcome, error))
        return false;
    printf("{\"cpu_seconds\": %f, \"bytes\": %" PRIu64 ", \"attempts\": %" PRIu64 ", \"moved\": %" PRIu64
           ", \"copies\": %" PRIu64 ", \"losses\": %u, \"restarts\": %u}\n",
           outcome.cpu_seconds, outcome.bytes, outcome.attempts, outcome.moved, outcome.copies,
           outcome.losses, outcome.restarts);
    return true;
}

int main(int count, char **arguments) {
    if (count != 6) {
        (void)fputs("usage: simulate LAYOUT SQL WORKERS SPLITS SEED\n", stderr);
        return 2;
    }
    sk_error error;
    sk_arena *arena = sk_arena_create();
    sk_binder *binder = sk_binder_create(NULL, NULL, &error);
    bool passed = binder && run(arena, binder, arguments, &error);
    if (!passed)
        (void)fprintf(stderr, "%s\n", error.message);
    if (binder)
        sk_binder_destroy(binder);
    sk_arena_destroy(arena);
    return !passed;
}
