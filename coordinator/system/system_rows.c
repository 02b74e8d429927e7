/* The base tables: their columns, and their rows. */
#include "coordinator/system/system.h"

#include "skein/lexer.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
    FIRST_USER_OID = 16384
};

static void add_text(sk_system_rows *rows, const char *text) {
    SK_PUSH(rows->arena, rows->cells, text);
}

static void add_number(sk_system_rows *rows, int64_t number) {
    add_text(rows, sk_arena_format(rows->arena, "%" PRId64, number));
}

static void add_counts(sk_system_rows *rows, const uint64_t *counts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        add_number(rows, (int64_t)SK_MIN(counts[i], (uint64_t)INT64_MAX));
    }
}

#define ADD_COUNTS(rows, ...)                                                                                \
    add_counts(rows, (const uint64_t[]){__VA_ARGS__}, SK_COUNT(((uint64_t[]){__VA_ARGS__})))

static void fill_session(const sk_system_state *state, sk_system_rows *rows) {
    add_text(rows, state->user);
    add_text(rows, state->database);
}

static void fill_settings(const sk_system_state *state, sk_system_rows *rows) {
    sk_error ignored;
    for (size_t i = 0; sk_variable_name(i) != NULL; i++) {
        add_text(rows, sk_variable_name(i));
        add_text(rows, sk_variables_show(&state->variables, rows->arena, sk_variable_name(i), &ignored));
        add_text(rows, sk_variable_description(i));
    }
}

static void fill_workers(const sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (worker, state->workers) {
        const sk_usage *usage = &worker->usage;
        add_text(rows, worker->name);
        add_text(rows, worker->address);
        add_text(rows, worker->state);
        ADD_COUNTS(rows, worker->threads, worker->memory, usage->resident_bytes, usage->tasks,
                   usage->cte_entries, usage->exchange_bytes, usage->spill_bytes);
    }
}

static int64_t integer_at(const json_t *object, const char *key) {
    return (int64_t)json_number_value(json_object_get(object, key));
}

static void fill_queries(const sk_system_state *state, sk_system_rows *rows) {
    static const char *const TEXTS[] = {"state", "user", "sql", "error"};
    static const char *const NUMBERS[] = {"elapsed_ms", "rows", "tasks", "tasks_done", "retries"};
    for (size_t i = 0; i < json_array_size(state->queries); i++) {
        const json_t *query = json_array_get(state->queries, i);
        char started[SK_WIRE_TEXT_SIZE] = "";
        sk_print_timestamp(started, integer_at(query, "started"), 1000);
        add_number(rows, integer_at(query, "id"));
        for (size_t j = 0; j < SK_COUNT(TEXTS); j++) {
            add_text(rows, json_string_value(json_object_get(query, TEXTS[j])));
        }
        add_text(rows, sk_arena_format(rows->arena, "%s+00", started));
        for (size_t j = 0; j < SK_COUNT(NUMBERS); j++) {
            add_number(rows, integer_at(query, NUMBERS[j]));
        }
    }
}

/* As the text of a list. */
static void add_workers(sk_system_rows *rows, const sk_cluster *cluster, sk_numbers workers) {
    sk_buffer list = {0};
    sk_buffer_add_text(&list, "[");
    SK_EACH (worker, workers) {
        sk_buffer_add_text(&list, worker == workers.items ? "'" : ", '");
        for (const char *c = cluster->workers.items[*worker].name; *c != '\0'; c++) {
            sk_buffer_add(&list, "\\", *c == '\'' || *c == '\\');
            sk_buffer_add(&list, c, 1);
        }
        sk_buffer_add_text(&list, "'");
    }
    sk_buffer_add_text(&list, "]");
    add_text(rows, sk_buffer_finish(&list, rows->arena));
}

static void fill_tables(const sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (table, state->cluster->tables) {
        sk_numbers workers = {0};
        uint64_t bytes = 0;
        SK_EACH (split, table->splits) {
            bytes += split->bytes;
            SK_EACH (worker, split->workers) {
                sk_numbers_add(rows->arena, &workers, *worker);
            }
        }
        add_text(rows, table->name);
        ADD_COUNTS(rows, table->columns.count, table->rows, bytes, table->splits.count, table->replica_files);
        add_workers(rows, state->cluster, workers);
        add_text(rows, table->problem);
    }
}

static void fill_splits(const sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (table, state->cluster->tables) {
        SK_EACH (split, table->splits) {
            add_text(rows, table->name);
            add_text(rows, split->name);
            ADD_COUNTS(rows, split->first, split->length, split->rows, split->bytes);
            add_workers(rows, state->cluster, split->workers);
        }
    }
}

/*
 * An OID is a hash of the name, so it is the same in every query and after a restart, whatever else comes and
 * goes. Tables come first, then views; of two that collide, the later moves on.
 */
static uint32_t *assign_oids(sk_arena *arena, const sk_cluster *cluster) {
    size_t count = cluster->tables.count + cluster->views.count;
    sk_numbers oids = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = i < cluster->tables.count ? cluster->tables.items[i].name
                                                     : cluster->views.items[i - cluster->tables.count].name;
        for (uint32_t seed = 0; oids.count == i; seed++) {
            sk_numbers_add(arena, &oids,
                           FIRST_USER_OID + XXH32(name, strlen(name), seed) % (INT32_MAX - FIRST_USER_OID));
        }
    }
    return oids.items;
}

/* What follows AS in a CREATE VIEW statement. */
static const char *view_query(sk_arena *arena, const char *sql) {
    sk_tokens tokens = sk_tokenize(arena, sql);
    while (!sk_at_end(&tokens) && !sk_accept(&tokens, "as")) {
        tokens.next++;
    }
    return sql + tokens.next->start;
}

static void fill_relations(const sk_system_state *state, sk_system_rows *rows) {
    const uint32_t *oid = assign_oids(rows->arena, state->cluster);
    SK_EACH (table, state->cluster->tables) {
        add_text(rows, table->name);
        add_text(rows, "r");
        add_text(rows, NULL);
        ADD_COUNTS(rows, *oid++, table->rows, table->columns.count);
    }
    SK_EACH (view, state->cluster->views) {
        add_text(rows, view->name);
        add_text(rows, "v");
        add_text(rows, view_query(rows->arena, view->sql));
        ADD_COUNTS(rows, *oid++, 0, 0);
    }
}

static void sk_parse_add_column(sk_system_rows *rows, uint32_t relation, size_t index, const char *name,
                                sk_field field) {
    add_text(rows, name);
    ADD_COUNTS(rows, relation, index + 1, field.type_oid);
    add_number(rows, field.type_size);
    add_number(rows, field.type_modifier);
}

static void fill_columns(const sk_system_state *state, sk_system_rows *rows) {
    const uint32_t *oid = assign_oids(rows->arena, state->cluster);
    SK_EACH (table, state->cluster->tables) {
        for (size_t i = 0; i < table->columns.count; i++) {
            sk_parse_add_column(rows, *oid, i, table->columns.items[i].name,
                                sk_field_of_sql(table->columns.items[i].type));
        }
        oid++;
    }
    for (size_t view = 0; state->view_fields != NULL && view < state->cluster->views.count; view++) {
        sk_fields fields = state->view_fields[view];
        for (size_t i = 0; i < fields.count; i++) {
            sk_parse_add_column(rows, oid[view], i, fields.items[i].name, fields.items[i]);
        }
    }
}

static void fill_types(const sk_system_state *state, sk_system_rows *rows) {
    (void)state;
    const sk_wire_type *type;
    for (size_t i = 0; (type = sk_wire_type_at(i)) != NULL; i++) {
        add_text(rows, type->name);
        add_text(rows, type->display);
        add_text(rows, sk_arena_text_n(rows->arena, &type->category, 1));
        add_number(rows, type->size);
        ADD_COUNTS(rows, type->oid, 0, type->array_oid);

        add_text(rows, sk_arena_format(rows->arena, "_%s", type->name));
        add_text(rows, type->display);
        add_text(rows, "A");
        add_number(rows, -1);
        ADD_COUNTS(rows, type->array_oid, type->oid, 0);
    }
}

/* The last few are read inside macros, where a name that a caller's table also has would capture the
 * argument. */
static const sk_base_table TABLES[] = {
    {SK_CATALOG_SCHEMA ".base_session", "session_user_name TEXT, session_database TEXT", fill_session},
    {"skein.workers",
     "name TEXT, address TEXT, state TEXT, threads INT, memory_bytes BIGINT, resident_bytes BIGINT, tasks "
     "BIGINT, "
     "cte_entries BIGINT, exchange_bytes BIGINT, spill_bytes BIGINT",
     fill_workers},
    {"skein.queries",
     "id BIGINT, state TEXT, user_name TEXT, sql TEXT, error TEXT, started TIMESTAMPTZ, elapsed_ms BIGINT, "
     "rows BIGINT, tasks BIGINT, tasks_done BIGINT, retries BIGINT",
     fill_queries},
    {"skein.tables",
     "name TEXT, columns INT, rows BIGINT, bytes BIGINT, splits BIGINT, replica_files BIGINT, workers "
     "TEXT[], "
     "problem TEXT",
     fill_tables},
    {"skein.splits",
     "table_name TEXT, source TEXT, first BIGINT, length BIGINT, rows BIGINT, bytes BIGINT, workers TEXT[]",
     fill_splits},
    {SK_CATALOG_SCHEMA ".base_settings", "setting_name TEXT, setting_value TEXT, setting_description TEXT",
     fill_settings},
    {SK_CATALOG_SCHEMA ".base_relations",
     "relation_name TEXT, relation_kind TEXT, relation_query TEXT, relation_oid BIGINT, relation_rows "
     "BIGINT, "
     "relation_width SMALLINT",
     fill_relations},
    {SK_CATALOG_SCHEMA ".base_columns",
     "column_name TEXT, column_relation BIGINT, column_number SMALLINT, column_type BIGINT, column_size "
     "SMALLINT, "
     "column_modifier INT",
     fill_columns},
    {SK_CATALOG_SCHEMA ".base_types",
     "type_name TEXT, type_display TEXT, type_category TEXT, type_size SMALLINT, type_oid BIGINT, "
     "type_element BIGINT, type_array BIGINT",
     fill_types},
};

const sk_base_table *sk_base_table_at(size_t index) {
    return index < SK_COUNT(TABLES) ? &TABLES[index] : NULL;
}
