#include "coordinator/lake/pin.h"

#include "coordinator/lake/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARALLEL_OPENS = 8
};

/* ---- What a query reads ---- */

typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    sk_lake_pins *pins;
    SK_LIST(const void *) seen; /* tables, views and macros */
} pin_finder;

static bool is_new(pin_finder *finder, const void *item) {
    SK_EACH (seen, finder->seen)
        if (*seen == item)
            return false;
    SK_PUSH(finder->arena, finder->seen, item);
    return true;
}

static const sk_catalog_object *find_definition(const pin_finder *finder, const char *schema,
                                                const char *name) {
    const sk_catalog_state *state = sk_snapshot_state(finder->cluster);
    size_t length = strlen(name);
    if (length > 2 && strcmp(name + length - 2, "()") == 0)
        return sk_state_object(state, SK_OBJECT_MACRO, schema,
                               sk_arena_text_n(finder->arena, name, length - 2));
    return sk_state_object(state, SK_OBJECT_VIEW, schema, name);
}

static void follow_reads(pin_finder *finder, sk_texts reads) {
    for (size_t i = 0; i + 1 < reads.count; i += 2) {
        const sk_table *table = sk_cluster_table_in(finder->cluster, reads.items[i], reads.items[i + 1]);
        const sk_catalog_object *definition =
            table ? NULL : find_definition(finder, reads.items[i], reads.items[i + 1]);
        if (table && table->lake && !table->metadata && is_new(finder, table))
            SK_PUSH(finder->arena, *finder->pins, (sk_lake_pin){table, table->name});
        else if (definition && is_new(finder, definition))
            follow_reads(finder, definition->reads);
    }
}

static const char *evaluate(sk_binding *binding, sk_arena *arena, const char *sql, sk_error *error) {
    if (!sk_binding_check(binding, sql, error))
        return NULL;
    duckdb_result result;
    const char *text = NULL;
    if (duckdb_query(sk_binding_connection(binding), sql, &result) == DuckDBSuccess) {
        char *value = duckdb_value_varchar(&result, 0, 0);
        if (!(text = sk_arena_text(arena, value)))
            sk_fail(error, SK_STATE_BAD_VALUE, "the value of an AT clause cannot be NULL or infinite");
        duckdb_free(value);
    } else {
        sk_fail_engine(error, duckdb_result_error(&result));
    }
    duckdb_destroy_result(&result);
    return text;
}

static bool has_parameter(sk_arena *arena, const char *sql) {
    sk_tokens tokens = sk_tokenize(arena, sql);
    while (!sk_at_end(&tokens) && sk_next_kind(&tokens) != SK_TOKEN_PARAMETER)
        tokens.next++;
    return !sk_at_end(&tokens);
}

/* Until its parameters have values, a statement is described with the newest version's columns. */
static bool read_at(sk_binding *binding, sk_arena *arena, const sk_past_table *past, sk_lake_at *at,
                    sk_error *error) {
    if (has_parameter(arena, past->expression))
        return true;
    const char *sql =
        sk_arena_format(arena,
                        past->by_time ? "SELECT CAST(epoch_us(CAST((%s\n) AS TIMESTAMPTZ)) AS VARCHAR)"
                                      : "SELECT CAST((%s\n) AS VARCHAR)",
                        past->expression);
    const char *text = evaluate(binding, arena, sql, error);
    if (!text) {
        error->position = 0;
        return false;
    }
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    bool whole = errno == 0 && end != text && !*end;
    *at = (sk_lake_at){past->by_time ? SK_AT_TIMESTAMP
                       : whole       ? SK_AT_VERSION
                                     : SK_AT_REFERENCE,
                       number, text};
    return true;
}

bool sk_lake_find_pins(sk_binding *binding, const sk_cluster *cluster, const sk_qualified *query,
                       sk_arena *arena, sk_lake_pins *pins, sk_error *error) {
    follow_reads(&(pin_finder){arena, cluster, pins}, query->reads);
    SK_EACH (past, query->past) {
        sk_lake_pin pin = {sk_cluster_table_in(cluster, past->schema, past->name), past->alias};
        if (!read_at(binding, arena, past, &pin.at, error))
            return false;
        SK_PUSH(arena, *pins, pin);
    }
    return true;
}

/* ---- Opening ---- */

typedef struct {
    sk_arena *arena;
    const sk_lakes *lakes;
    const sk_cluster *cluster;
    sk_lake_pins pins;
    sk_table *tables;           /* one for each pin */
    const sk_cluster **lenders; /* likewise: NULL, or the kept snapshot that owns the table */
} pinned_tables;

static const sk_cluster *find_keeper(sk_snapshots kept, const sk_table *table) {
    SK_EACH (snapshot, kept) {
        const sk_table *open = sk_cluster_table_in(*snapshot, table->schema, table->name);
        if (open && open->metadata && open->id == table->id)
            return *snapshot;
    }
    return NULL;
}

void sk_lake_keep_versions(sk_transaction *transaction, const sk_cluster *pinned) {
    SK_EACH (table, pinned->tables)
        if (table->metadata && !find_keeper(sk_transaction_kept(transaction), table))
            sk_transaction_keep(transaction, pinned);
}

static void release_tables(void *context) {
    pinned_tables *pinned = context;
    for (size_t i = 0; i < pinned->pins.count; i++) {
        if (pinned->lenders[i])
            sk_snapshot_release(pinned->lenders[i]);
        else
            sk_lake_table_close(&pinned->tables[i]);
    }
    sk_arena_destroy(pinned->arena);
}

static bool open_pin(void *context, size_t index, sk_error *error) {
    const pinned_tables *pinned = context;
    const sk_lake_pin *pin = &pinned->pins.items[index];
    if (pinned->lenders[index]) {
        pinned->tables[index] =
            *sk_cluster_table_in(pinned->lenders[index], pin->table->schema, pin->table->name);
        return true;
    }
    if (pin->table->problem)
        return sk_fail(error, SK_STATE_DATA, "%s", pin->table->problem);
    return sk_lake_table_open(pinned->lakes, pinned->cluster, pin->table, pin->at, &pinned->tables[index],
                              error);
}

static bool same_columns(sk_columns a, sk_columns b) {
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = strcmp(a.items[i].name, b.items[i].name) == 0 && strcmp(a.items[i].type, b.items[i].type) == 0;
    return same;
}

const sk_cluster *sk_lake_pin_all(const sk_lakes *lakes, const sk_cluster *cluster, sk_lake_pins pins,
                                  sk_snapshots kept, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    pinned_tables *pinned = SK_NEW(arena, pinned_tables);
    *pinned = (pinned_tables){arena,
                              lakes,
                              cluster,
                              pins,
                              SK_NEW_ARRAY(arena, sk_table, pins.count),
                              SK_NEW_ARRAY(arena, const sk_cluster *, pins.count)};
    for (size_t i = 0; i < pins.count; i++) {
        const sk_cluster *keeper =
            pins.items[i].at.kind == SK_AT_NEWEST ? find_keeper(kept, pins.items[i].table) : NULL;
        pinned->lenders[i] = keeper ? sk_snapshot_retain(keeper) : NULL;
    }
    if (!sk_in_parallel(pins.count, PARALLEL_OPENS, open_pin, pinned, error)) {
        release_tables(pinned);
        return NULL;
    }
    for (size_t i = 0; i < pins.count; i++) {
        const sk_lake_pin *pin = &pins.items[i];
        pinned->tables[i].name = sk_arena_text(arena, pin->name);
        if (pin->at.kind == SK_AT_NEWEST && !pinned->lenders[i] &&
            !same_columns(pin->table->columns, pinned->tables[i].columns))
            sk_rest_source_doubt(lakes->source, pin->table->id);
    }
    return sk_snapshot_extend(cluster, pinned->tables, pins.count, release_tables, pinned);
}
