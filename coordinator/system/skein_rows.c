/* The tables of the skein schema. */
#include "coordinator/system/base.h"

#include "coordinator/storage/placement.h"
#include "coordinator/write/workspace.h"
#include "skein/report.h"
#include "skein/wire.h"

#include <string.h>
#include <strings.h>

static void fill_workers(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (worker, state->workers) {
        const sk_usage *usage = &worker->usage;
        sk_system_add_text(rows, worker->name);
        sk_system_add_text(rows, worker->address);
        sk_system_add_text(rows, worker->state);
        SK_SYSTEM_ADD_COUNTS(rows, worker->threads, worker->memory, usage->resident_bytes, usage->tasks,
                             usage->cte_entries, usage->exchange_bytes, usage->spill_bytes);
    }
}

static int64_t integer_at(const json_t *object, const char *key) {
    return (int64_t)json_number_value(json_object_get(object, key));
}

static void fill_queries(sk_system_state *state, sk_system_rows *rows) {
    static const char *const TEXTS[] = {"state", "user", "sql", "error"};
    static const char *const NUMBERS[] = {"elapsed_ms", "rows", "tasks", "tasks_done", "retries", "cpu_ms"};
    bool sees_all = sk_role_is_administrator(state->privileges, state->variables.role);
    for (size_t i = 0; i < json_array_size(state->queries); i++) {
        const json_t *query = json_array_get(state->queries, i);
        if (!sees_all && strcmp(sk_member_text(query, "user") ?: "", state->user) != 0) {
            continue;
        }
        char started[SK_WIRE_TEXT_SIZE] = "";
        sk_print_timestamp(started, integer_at(query, "started"), 1000);
        sk_system_add_number(rows, integer_at(query, "id"));
        for (size_t j = 0; j < SK_COUNT(TEXTS); j++) {
            sk_system_add_text(rows, json_string_value(json_object_get(query, TEXTS[j])));
        }
        sk_system_add_text(rows, sk_arena_format(rows->arena, "%s+00", started));
        for (size_t j = 0; j < SK_COUNT(NUMBERS); j++) {
            sk_system_add_number(rows, integer_at(query, NUMBERS[j]));
        }
    }
}

/* As the text of a list. */
static void add_names(sk_system_rows *rows, sk_texts names) {
    sk_buffer list = {0};
    sk_buffer_add_text(&list, "[");
    SK_EACH (name, names) {
        sk_buffer_add_text(&list, name == names.items ? "'" : ", '");
        for (const char *c = *name; *c != '\0'; c++) {
            sk_buffer_add(&list, "\\", *c == '\'' || *c == '\\');
            sk_buffer_add(&list, c, 1);
        }
        sk_buffer_add_text(&list, "'");
    }
    sk_buffer_add_text(&list, "]");
    sk_system_add_text(rows, sk_buffer_finish(&list, rows->arena));
}

static void add_workers(sk_system_rows *rows, const sk_cluster *cluster, sk_numbers workers) {
    sk_texts names = {0};
    SK_EACH (worker, workers) {
        SK_PUSH(rows->arena, names, cluster->workers.items[*worker].name);
    }
    add_names(rows, names);
}

static void add_limit(sk_system_rows *rows, int64_t limit) {
    if (limit == SK_NO_LIMIT) {
        sk_system_add_text(rows, NULL);
    } else {
        sk_system_add_number(rows, limit);
    }
}

static void fill_resource_groups(sk_system_state *state, sk_system_rows *rows) {
    sk_resource_groups groups = sk_all_resource_groups(rows->arena, state->privileges);
    sk_roles roles = sk_all_roles(rows->arena, state->privileges);
    SK_EACH (group, groups) {
        sk_group_load load = {0};
        SK_EACH (each, state->groups) {
            load = strcasecmp(each->limits.name, group->name) == 0 ? *each : load;
        }
        sk_system_add_text(rows, group->name);
        SK_SYSTEM_ADD_COUNTS(rows, group->weight);
        add_limit(rows, group->max_running);
        add_limit(rows, group->max_queued);
        add_limit(rows, group->timeout_milliseconds);
        SK_SYSTEM_ADD_COUNTS(rows, load.running, load.queued);
        add_names(rows, sk_resource_group_roles(rows->arena, roles, group->name));
    }
}

static void fill_tables(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (table, state->cluster->tables) {
        if (!sk_system_may_measure(state, table)) {
            continue;
        }
        sk_numbers workers = {0};
        sk_arena *arena = sk_arena_create();
        sk_split_list splits = sk_table_splits(state->cluster, table, NULL, arena);
        SK_EACH (split, splits) {
            SK_EACH (worker, split->workers) {
                sk_numbers_add(rows->arena, &workers, *worker);
            }
        }
        sk_arena_destroy(arena);
        sk_system_add_text(rows, table->name);
        SK_SYSTEM_ADD_COUNTS(rows, table->columns.count, table->rows, table->bytes, table->split_count,
                             table->replica_files);
        add_workers(rows, state->cluster, workers);
        sk_system_add_text(rows, table->problem);
    }
}

static void fill_splits(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (table, state->cluster->tables) {
        if (!sk_system_may_measure(state, table)) {
            continue;
        }
        sk_split_list splits = sk_table_splits(state->cluster, table, NULL, rows->arena);
        SK_EACH (split, splits) {
            sk_system_add_text(rows, table->name);
            sk_system_add_text(rows, split->name);
            SK_SYSTEM_ADD_COUNTS(rows, split->first, split->length, split->rows, split->bytes);
            add_workers(rows, state->cluster, split->workers);
        }
    }
}

static void add_written_file(sk_system_rows *rows, const sk_cluster *cluster, sk_volumes volumes,
                             const sk_file *file) {
    int64_t bucket = sk_written_facts_of(rows->arena, file).bucket;
    sk_numbers workers = {0};
    uint64_t copies = sk_file_holder(file, SK_ANY_WORKER, NULL) != NULL;
    for (uint32_t i = 0; i < cluster->workers.count; i++) {
        const sk_holder *holder = sk_file_holder(file, cluster->workers.items[i].id, NULL);
        if (holder != NULL && holder->state == SK_HOLDER_PRESENT) {
            SK_PUSH(rows->arena, workers, i);
        }
    }
    SK_EACH (volume, volumes) {
        copies += sk_volume_holds(volume, file);
    }
    sk_system_add_text(rows, file->item.key);
    SK_SYSTEM_ADD_COUNTS(rows, sk_file_rows(file), file->copies.items[0].size, copies);
    sk_system_add_text(rows, bucket >= 0 ? sk_arena_format(rows->arena, "%d", (int)bucket) : NULL);
    add_workers(rows, cluster, workers);
}

static void fill_written_files(sk_system_state *state, sk_system_rows *rows) {
    const sk_catalog_state *catalog = sk_snapshot_state(state->cluster);
    sk_volumes volumes = sk_list_volumes(rows->arena, catalog);
    SK_MAP_EACH(sk_table_version, table, catalog->tables) {
        bool shown =
            strcmp(table->definition->source, SK_SOURCE_WRITTEN) == 0 &&
            sk_system_may_measure(state, sk_cluster_table_in(state->cluster, table->definition->schema,
                                                             table->definition->name));
        SK_MAP_EACH(sk_file, file, shown ? table->files : (sk_map){0}) {
            sk_system_add_text(rows, table->definition->schema);
            sk_system_add_text(rows, table->definition->name);
            add_written_file(rows, state->cluster, volumes, file);
        }
    }
}

const sk_base_table sk_skein_tables[] = {
    {"skein.workers",
     "name TEXT, address TEXT, state TEXT, threads INT, memory_bytes BIGINT, resident_bytes BIGINT, tasks "
     "BIGINT, "
     "cte_entries BIGINT, exchange_bytes BIGINT, spill_bytes BIGINT",
     fill_workers},
    {"skein.queries",
     "id BIGINT, state TEXT, user_name TEXT, sql TEXT, error TEXT, started TIMESTAMPTZ, elapsed_ms BIGINT, "
     "rows BIGINT, tasks BIGINT, tasks_done BIGINT, retries BIGINT, cpu_ms BIGINT",
     fill_queries},
    {"skein.resource_groups",
     "name TEXT, weight INT, max_running INT, max_queued INT, timeout_ms BIGINT, running INT, queued INT, "
     "roles TEXT[]",
     fill_resource_groups},
    {"skein.tables",
     "name TEXT, columns INT, rows BIGINT, bytes BIGINT, splits BIGINT, replica_files BIGINT, workers "
     "TEXT[], "
     "problem TEXT",
     fill_tables},
    {"skein.splits",
     "table_name TEXT, source TEXT, first BIGINT, length BIGINT, rows BIGINT, bytes BIGINT, workers TEXT[]",
     fill_splits},
    {"skein.written_files",
     "schema_name TEXT, table_name TEXT, file TEXT, rows BIGINT, bytes BIGINT, copies INT, bucket INT, "
     "workers TEXT[]",
     fill_written_files},
    {0},
};
