/* Turns pieces into the message that a worker runs. The message names only the splits that they read. */
#include "planner/fragment/pieces.h"
#include "planner/logical/adopt.h"
#include "planner/logical/types.h"

static sk_columns columns_of(sk_arena *arena, sk_attributes outputs) {
    sk_columns columns = {0};
    SK_EACH (output, outputs)
        SK_PUSH(arena, columns, (sk_column){sk_arena_format(arena, "c%zu", columns.count), output->type});
    return columns;
}

static bool is_ranged(const sk_physical *scan) {
    return scan->read == SK_READ_PARTITIONS && scan->operation->scan->aligned->kind == SK_SCHEME_RANGE;
}

static sk_relation scan_relation(sk_pieces pieces, const sk_physical *leaf, sk_arena *arena) {
    sk_relation scan = {.kind = SK_RELATION_SCAN, .table = leaf->operation->table->name};
    for (uint32_t i = 0; i < leaf->operation->source_columns.count; i++) {
        SK_PUSH(arena, scan.columns,
                leaf->operation->table->columns.items[leaf->operation->source_columns.items[i]]);
        SK_EACH (filter, leaf->operation->scan->filters)
            if (filter->column == leaf->operation->source_columns.items[i])
                SK_PUSH(arena, scan.filters, (sk_scan_filter){i, filter->operation, filter->literal});
    }
    const sk_scan *selected = leaf->operation->scan;
    sk_numbers splits = sk_pieces_splits(pieces, leaf, arena);
    SK_EACH (split, splits)
        sk_scan_add_range(arena, selected, selected->splits.items[*split], is_ranged(leaf), &scan);
    return scan;
}

static sk_relation stored_relation(const sk_physical *leaf, sk_arena *arena) {
    return (sk_relation){.kind = sk_is_cte_source(leaf) ? SK_RELATION_CTE : SK_RELATION_EXCHANGE,
                         .columns = columns_of(arena, leaf->stage->root->operation->outputs),
                         .ordered = leaf->ordered};
}

/* The number of the range that a key is in, by bisecting the bounds [first, end). */
static const sk_expression *range_number(sk_arena *arena, const sk_scheme *scheme, const sk_expression *key,
                                         size_t first, size_t end) {
    if (first == end)
        return sk_constant(arena, "INTEGER", sk_arena_format(arena, "%zu", first), NULL);
    size_t middle = (first + end) / 2;
    const char *bound = sk_ordinal_sql(arena, key->type, scheme->bounds.items[middle]);
    return sk_call(arena, "case", "INTEGER",
                   sk_arena_format(arena, "(CASE WHEN ? >= %s THEN ? ELSE ? END)", bound), key,
                   range_number(arena, scheme, key, middle + 1, end),
                   range_number(arena, scheme, key, first, middle), NULL);
}

static bool is_bucketed(const sk_physical_stage *stage) {
    return stage->scheme != NULL && stage->scheme->kind == SK_SCHEME_BUCKET;
}

static const sk_expression *bucket_number(sk_arena *arena, const sk_physical_stage *stage) {
    sk_expression *call = SK_NEW(arena, sk_expression);
    *call = (sk_expression){.kind = SK_EXPRESSION_CALL, .type = "UBIGINT", .name = "skein_bucket"};
    SK_EACH (key, stage->keys) {
        SK_PUSH(arena, call->parts,
                call->parts.count > 0
                    ? ", "
                    : sk_arena_format(arena, "skein_bucket(%zu, ", stage->scheme->owners.count));
        SK_PUSH(arena, call->arguments, sk_cast(arena, *key, "VARCHAR"));
    }
    SK_PUSH(arena, call->parts, ")");
    return call;
}

static sk_expressions routes_of(sk_arena *arena, const sk_physical_stage *stage) {
    sk_expressions routes = {0};
    if (is_bucketed(stage)) {
        SK_PUSH(arena, routes, bucket_number(arena, stage));
        return routes;
    }
    SK_EACH (key, stage->keys) {
        const sk_expression *route = *key;
        if (stage->scheme->kind == SK_SCHEME_HASH)
            route = sk_call(arena, "hash", "UBIGINT", "hash(?)", route, NULL);
        else if (stage->scheme->kind == SK_SCHEME_RANGE)
            route = range_number(arena, stage->scheme, route, 0, stage->scheme->bounds.count);
        SK_PUSH(arena, routes, sk_cast(arena, route, "UBIGINT"));
    }
    return routes;
}

static bool discards(const sk_stage *stage) {
    return stage->plan->is_result && stage->kind == SK_OUTPUT_EXCHANGE;
}

/* EXPLAIN ANALYZE keeps one bit of each result row, from a hash that makes DuckDB still compute every column.
 */
static sk_emitted emit_discarding(sk_plan *plan, sk_node *root) {
    sk_arena *arena = plan->arena;
    sk_expression *digest = SK_NEW(arena, sk_expression);
    *digest = (sk_expression){.kind = SK_EXPRESSION_CALL, .type = "UBIGINT", .name = "hash"};
    for (size_t i = 0; i < root->outputs.count; i++) {
        SK_PUSH(arena, digest->parts, i == 0 ? "hash(" : ", ");
        SK_PUSH(arena, digest->arguments, sk_output_reference(arena, root, i));
    }
    SK_PUSH(arena, digest->parts, ")");
    sk_node *project = sk_tree_project(&plan->planner, root);
    sk_tree_define(&plan->planner, project, (sk_attribute){plan->planner.logical.next_column++, "BOOLEAN"},
                   digest);
    return sk_emit(arena, project, (sk_expressions){0}, true);
}

/* What follows a scan that is divided by ranges of a key, for some adjacent ones. */
static const char *range_filter(sk_numbers ranges, const sk_physical *leaf, sk_arena *arena) {
    const sk_scan *scan = leaf->operation->scan;
    size_t column = 0;
    while (leaf->operation->source_columns.items[column] != scan->aligned_column)
        column++;
    const char *type = leaf->operation->outputs.items[column].type;
    uint32_t first = ranges.items[0];
    uint32_t last = ranges.items[ranges.count - 1];
    sk_buffer sql = {0};
    const int64_t *bounds = scan->aligned->bounds.items;
    sk_buffer_add_text(&sql, " AS ranged WHERE true");
    if (first > 0)
        sk_buffer_format(&sql, " AND c%zu >= %s", column, sk_ordinal_sql(arena, type, bounds[first - 1]));
    if (last < scan->aligned->bounds.count)
        sk_buffer_format(&sql, " AND c%zu < %s", column, sk_ordinal_sql(arena, type, bounds[last]));
    sk_buffer_add_text(&sql, ")");
    return sk_buffer_finish(&sql, arena);
}

static const sk_physical *leaf_of(const sk_fragment_plan *fragment, const sk_node *operation) {
    sk_physical *const *leaf = fragment->leaves.items;
    while ((*leaf)->operation != operation)
        leaf++;
    return *leaf;
}

static void add_sql(sk_plan *plan, sk_pieces pieces, sk_task *message, sk_numbers *inputs, sk_arena *arena) {
    const sk_stage *stage = pieces.task->fragment->stage;
    sk_fragment_plan *fragment = pieces.task->fragment->plan;
    if (fragment->sql.parts.count == 0)
        fragment->sql = discards(stage)
                            ? emit_discarding(plan, fragment->root->operation)
                            : sk_emit(plan->arena, fragment->root->operation,
                                      routes_of(plan->arena, stage->plan->physical), plan->options.discard);
    message->parts = SK_CLONE(arena, fragment->sql.parts);
    for (size_t i = 0; i < fragment->sql.leaves.count; i++) {
        const sk_physical *leaf = leaf_of(fragment, fragment->sql.leaves.items[i]);
        bool scans = leaf->stage == NULL;
        SK_PUSH(arena, message->relations,
                scans ? scan_relation(pieces, leaf, arena) : stored_relation(leaf, arena));
        SK_PUSH(arena, *inputs, scans ? UINT32_MAX : sk_input_of(pieces.task->fragment, leaf));
        if (scans && is_ranged(leaf)) {
            const char **parts = message->parts.items;
            parts[i] = sk_arena_format(arena, "%s(SELECT * FROM ", parts[i]);
            parts[i + 1] = sk_arena_format(
                arena, "%s%s", range_filter(sk_pieces_partitions(pieces), leaf, arena), parts[i + 1]);
        }
    }
}

/* The table's columns, with NULLs for those that were not gathered. */
static const char *select_list(const sk_table *table, sk_numbers gathered, sk_arena *arena) {
    sk_buffer sql = {0};
    size_t next = 0;
    for (uint32_t i = 0; i < table->columns.count; i++) {
        sk_buffer_add_text(&sql, i > 0 ? ", " : "");
        if (next < gathered.count && gathered.items[next] == i)
            sk_buffer_format(&sql, "c%zu AS ", next++);
        else
            sk_buffer_format(&sql, "CAST(NULL AS %s) AS ", table->columns.items[i].type);
        sk_buffer_add_identifier(&sql, table->columns.items[i].name);
    }
    return sk_buffer_finish(&sql, arena);
}

static void add_fallback(const sk_plan *plan, const sk_fragment *fragment, sk_task *message,
                         sk_numbers *inputs, sk_arena *arena) {
    message->fallback_sql = plan->statement->sql;
    message->views = plan->statement->definitions;
    for (uint32_t i = 0; i < fragment->inputs.count; i++) {
        sk_relation input = stored_relation(fragment->plan->leaves.items[i], arena);
        SK_PUSH(arena, *inputs, i);
        const sk_table *table = plan->statement->tables.items[i];
        input.table = sk_name_label(arena, table->schema, table->name);
        input.detail =
            select_list(table, sk_fallback_input(&plan->planner, plan->statement, i)->source_columns, arena);
        SK_PUSH(arena, message->relations, input);
    }
}

static sk_output output_of(const sk_plan *plan, const sk_stage *stage, bool fallback, sk_arena *arena) {
    const sk_physical_stage *physical = stage->plan->physical;
    sk_output output = {.kind = stage->kind,
                        .columns = fallback ? plan->statement->columns
                                            : columns_of(arena, physical->root->operation->outputs),
                        .ordered = stage->ordered || sk_stage_keeps_order(physical),
                        .partitions = stage->partitions,
                        .routes = is_bucketed(physical) ? 1 : (uint32_t)physical->keys.count,
                        .by_hash = physical->scheme != NULL && physical->scheme->kind == SK_SCHEME_HASH,
                        .sketch_precision = sk_stage_precision(plan, physical)};
    if (stage->kind == SK_OUTPUT_RESULT) {
        output.formats = plan->options.formats;
        output.describe = plan->statement->dynamic;
    } else if (stage->kind == SK_OUTPUT_FILE) {
        output.destination = plan->options.destination;
        output.columns = plan->options.destination_columns;
    } else if (discards(stage)) {
        output = (sk_output){.kind = stage->kind, .partitions = 1};
        if (!fallback)
            SK_PUSH(arena, output.columns, (sk_column){"c0", "BOOLEAN"});
    }
    return output;
}

sk_task *sk_plan_task(sk_plan *plan, sk_pieces pieces, sk_numbers *inputs, sk_arena *arena) {
    const sk_fragment *fragment = pieces.task->fragment;
    bool fallback = plan->statement->plan == NULL && fragment->stage->plan->is_result;
    sk_task *message = SK_NEW(arena, sk_task);
    *message = (sk_task){.query = plan->options.query,
                         .fragment = fragment->id,
                         .time_zone = plan->planner.settings->time_zone,
                         .profiled = plan->options.discard,
                         .output = output_of(plan, fragment->stage, fallback, arena)};
    *inputs = (sk_numbers){0};
    if (fallback)
        add_fallback(plan, fragment, message, inputs, arena);
    else
        add_sql(plan, pieces, message, inputs, arena);
    return message;
}
