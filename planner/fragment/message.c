/* Turns a placed task into the message that its worker runs. The message names only what that task reads. */
#include "planner/fragment/passes.h"
#include "planner/logical/types.h"

#include <string.h>

static sk_columns columns_of(sk_arena *arena, sk_attributes outputs) {
    sk_columns columns = {0};
    SK_EACH (output, outputs)
        SK_PUSH(arena, columns, (sk_column){sk_arena_format(arena, "c%zu", columns.count), output->type});
    return columns;
}

static sk_relation scan_relation(const sk_placed_task *task, const sk_physical *leaf, sk_arena *arena) {
    sk_relation scan = {.kind = SK_RELATION_SCAN, .table = leaf->operation->table->name};
    for (uint32_t i = 0; i < leaf->operation->source_columns.count; i++) {
        SK_PUSH(arena, scan.columns,
                leaf->operation->table->columns.items[leaf->operation->source_columns.items[i]]);
        SK_EACH (filter, leaf->operation->scan->filters)
            if (filter->column == leaf->operation->source_columns.items[i])
                SK_PUSH(arena, scan.filters, (sk_scan_filter){i, filter->operation, filter->literal});
    }
    const sk_scan *selected = leaf->operation->scan;
    sk_numbers splits = sk_pieces_splits(arena, leaf, task->pieces);
    SK_EACH (split, splits)
        sk_scan_add_range(arena, selected, selected->splits.items[*split], leaf->read == SK_READ_PARTITIONS,
                          &scan);
    return scan;
}

/* A portion is a stretch of all the writers' rows laid end to end, so that only its two ends are rounded to
 * blocks. */
static sk_slice slice_of(const sk_portion *portion, const sk_placed_task *writer) {
    uint64_t before = 0;
    uint64_t total = 0;
    SK_EACH (task, writer->stage->tasks) {
        before = *task == writer ? total : before;
        total += (*task)->report->partition_rows.items[portion->partition];
    }
    uint64_t first = (uint64_t)(portion->from * (double)total);
    uint64_t end = portion->to >= 1 ? total : (uint64_t)(portion->to * (double)total);
    return (sk_slice){portion->partition, SK_MAX(first, before) - before, SK_MAX(end, before) - before};
}

static void add_slice(sk_piece *piece, const sk_placed_task *reader, const sk_physical *leaf,
                      const sk_placed_task *writer, uint32_t partition, sk_arena *arena) {
    sk_slice slice = {partition, 0, SK_ALL_ROWS};
    SK_EACH (portion, reader->pieces->portions)
        if (portion->leaf == leaf && portion->partition == partition)
            slice = slice_of(portion, writer);
    if (slice.first_row < SK_MIN(slice.end_row, writer->report->partition_rows.items[partition]))
        SK_PUSH(arena, piece->slices, slice);
}

static sk_piece piece_of(const sk_plan *plan, const sk_placed_task *reader, const sk_physical *leaf,
                         const sk_placed_task *writer, sk_arena *arena) {
    const sk_member *worker = &plan->planner.cluster->workers.items[writer->worker];
    sk_piece piece = {.task = writer->id, .worker = worker->name, .address = worker->address};
    if (leaf->read == SK_READ_PARTITIONS)
        SK_EACH (partition, reader->pieces->partitions)
            add_slice(&piece, reader, leaf, writer, *partition, arena);
    else if (leaf->read == SK_READ_ALL || writer->worker == reader->worker)
        for (uint32_t partition = 0; partition < sk_stage_partitions(leaf->stage); partition++)
            add_slice(&piece, reader, leaf, writer, partition, arena);
    return piece;
}

static sk_relation stored_relation(const sk_plan *plan, const sk_placed_task *task, const sk_physical *leaf,
                                   sk_arena *arena) {
    sk_relation input = {.kind = sk_is_cte_source(leaf) ? SK_RELATION_CTE : SK_RELATION_EXCHANGE,
                         .columns = columns_of(arena, leaf->stage->root->operation->outputs),
                         .ordered = leaf->ordered};
    if (sk_is_cte_source(leaf)) {
        input.cte = plan->counts[leaf->stage->cte->id][task->worker];
        return input;
    }
    SK_EACH (writer, leaf->stage->cut->tasks) {
        sk_piece piece = piece_of(plan, task, leaf, *writer, arena);
        if (piece.slices.count > 0)
            SK_PUSH(arena, input.pieces, piece);
    }
    return input;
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

static sk_expressions routes_of(sk_arena *arena, const sk_physical_stage *stage) {
    sk_expressions routes = {0};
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
    return sk_emit(arena, project, (sk_expressions){0});
}

/* What follows a scan that is divided by ranges of a key. */
static const char *range_filter(const sk_placed_task *task, const sk_physical *leaf, sk_arena *arena) {
    const sk_scan *scan = leaf->operation->scan;
    size_t column = 0;
    while (leaf->operation->source_columns.items[column] != scan->aligned_column)
        column++;
    const char *type = leaf->operation->outputs.items[column].type;
    uint32_t range = task->pieces->partitions.items[0];
    sk_buffer sql = {0};
    const int64_t *bounds = scan->aligned->bounds.items;
    sk_buffer_add_text(&sql, " AS ranged WHERE true");
    if (range > 0)
        sk_buffer_format(&sql, " AND c%zu >= %s", column, sk_ordinal_sql(arena, type, bounds[range - 1]));
    if (range < scan->aligned->bounds.count)
        sk_buffer_format(&sql, " AND c%zu < %s", column, sk_ordinal_sql(arena, type, bounds[range]));
    sk_buffer_add_text(&sql, ")");
    return sk_buffer_finish(&sql, arena);
}

static const sk_physical *leaf_of(const sk_fragment *fragment, const sk_node *operation) {
    sk_physical *const *leaf = fragment->leaves.items;
    while ((*leaf)->operation != operation)
        leaf++;
    return *leaf;
}

static void add_sql(sk_plan *plan, const sk_placed_task *task, sk_task *message, sk_arena *arena) {
    sk_fragment *fragment = task->fragment;
    if (fragment->sql.parts.count == 0)
        fragment->sql = discards(task->stage) ? emit_discarding(plan, fragment->root->operation)
                                              : sk_emit(plan->arena, fragment->root->operation,
                                                        routes_of(plan->arena, task->stage->plan->physical));
    message->parts = SK_CLONE(arena, fragment->sql.parts);
    for (size_t i = 0; i < fragment->sql.leaves.count; i++) {
        const sk_physical *leaf = leaf_of(fragment, fragment->sql.leaves.items[i]);
        bool scans = leaf->stage == NULL;
        SK_PUSH(arena, message->relations,
                scans ? scan_relation(task, leaf, arena) : stored_relation(plan, task, leaf, arena));
        if (scans && leaf->read == SK_READ_PARTITIONS) {
            const char **parts = message->parts.items;
            parts[i] = sk_arena_format(arena, "%s(SELECT * FROM ", parts[i]);
            parts[i + 1] = sk_arena_format(arena, "%s%s", range_filter(task, leaf, arena), parts[i + 1]);
        }
    }
}

static void add_fallback(const sk_plan *plan, const sk_placed_task *task, sk_task *message, sk_arena *arena) {
    message->fallback_sql = plan->statement->sql;
    SK_EACH (view, plan->planner.cluster->views)
        SK_PUSH(arena, message->views, view->sql);
    for (size_t i = 0; i < task->fragment->leaves.count; i++) {
        sk_relation input = stored_relation(plan, task, task->fragment->leaves.items[i], arena);
        input.table = plan->statement->tables.items[i]->name;
        input.columns = plan->statement->tables.items[i]->columns;
        SK_PUSH(arena, message->relations, input);
    }
}

static sk_output output_of(const sk_plan *plan, const sk_placed_task *task, bool fallback, sk_arena *arena) {
    const sk_stage *stage = task->stage;
    sk_output output = {.kind = stage->kind,
                        .columns = fallback
                                       ? plan->statement->columns
                                       : columns_of(arena, stage->plan->physical->root->operation->outputs),
                        .ordered = stage->ordered || sk_stage_keeps_order(stage->plan->physical),
                        .partitions = sk_stage_partitions(stage->plan->physical),
                        .routes = (uint32_t)stage->plan->physical->keys.count,
                        .by_hash = stage->plan->physical->scheme != NULL &&
                                   stage->plan->physical->scheme->kind == SK_SCHEME_HASH,
                        .sketch_precision = sk_stage_precision(plan, stage->plan->physical)};
    if (stage->kind == SK_OUTPUT_CTE) {
        output.cte = plan->counts[stage->cte][task->worker];
    } else if (stage->kind == SK_OUTPUT_RESULT) {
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

sk_task *sk_plan_task(sk_plan *plan, const sk_placed_task *task, sk_arena *arena, sk_error *error) {
    SK_EACH (input, task->stage->inputs)
        if ((*input)->kind == SK_OUTPUT_EXCHANGE && !sk_stage_finished(*input)) {
            sk_fail(error, SK_STATE_INTERNAL, "task %u cannot start before exchange %u has finished",
                    task->id, (*input)->id);
            return NULL;
        }
    bool fallback = plan->statement->plan == NULL && task->stage->plan->is_result;
    sk_task *message = SK_NEW(arena, sk_task);
    *message = (sk_task){.query = plan->options.query,
                         .id = task->id,
                         .fragment = task->fragment->id,
                         .plan_version = plan->version,
                         .time_zone = plan->planner.settings->time_zone,
                         .output = output_of(plan, task, fallback, arena)};
    if (fallback)
        add_fallback(plan, task, message, arena);
    else
        add_sql(plan, task, message, arena);
    return message;
}
