/* Turns a placed task into the message that its worker runs. The message names only what that task reads. */
#include "planner/splits.h"
#include "planner/tree.h"
#include "planner/types.h"

#include <string.h>

static sk_columns columns_of(sk_arena *arena, sk_attributes outputs) {
    sk_columns columns = {0};
    SK_EACH (output, outputs)
        SK_PUSH(arena, columns, (sk_column){sk_arena_format(arena, "c%zu", columns.count), output->type});
    return columns;
}

/*
 * Whether a split that is beside one that a task reads may be read with it, because the SQL's own filter
 * rejects all of its rows. DuckDB skips such a split anyway, and a filter on row numbers costs for each row
 * that it keeps.
 */
static bool is_harmless(const sk_node *leaf, const sk_split *split, ptrdiff_t step) {
    ptrdiff_t index = split - leaf->table->splits.items + step;
    return index >= 0 && (size_t)index < leaf->table->splits.count && split[step].locator == split->locator &&
           (leaf->facts->read == SK_READ_PARTITIONS || leaf->facts->scan->pruned[index]);
}

static void add_split(sk_relation *scan, const sk_node *leaf, const sk_split *split, sk_arena *arena) {
    sk_scan_range *range = scan->ranges.count == 0 ? NULL : &scan->ranges.items[scan->ranges.count - 1];
    if (range == NULL || range->locator != split->locator || range->first + range->length < split->first) {
        const sk_split *first = split;
        while (is_harmless(leaf, first, -1))
            first--;
        SK_PUSH(arena, scan->ranges, (sk_scan_range){.locator = split->locator, .first = first->first});
        range = &scan->ranges.items[scan->ranges.count - 1];
    }
    range->rows += split->rows;
    if (split->first - range->first < range->length)
        return;
    while (is_harmless(leaf, split, 1))
        split++;
    range->length = split->first + split->length - range->first;
}

static sk_relation scan_relation(const sk_placed_task *task, const sk_node *leaf, sk_arena *arena) {
    sk_relation scan = {.kind = SK_RELATION_SCAN, .table = leaf->table->name};
    for (uint32_t i = 0; i < leaf->source_columns.count; i++) {
        SK_PUSH(arena, scan.columns, leaf->table->columns.items[leaf->source_columns.items[i]]);
        SK_EACH (filter, leaf->facts->scan->filters)
            if (filter->column == leaf->source_columns.items[i])
                SK_PUSH(arena, scan.filters, (sk_scan_filter){i, filter->operation, filter->literal});
    }
    sk_splits splits = sk_scan_splits(arena, leaf, task->share);
    SK_EACH (split, splits)
        add_split(&scan, leaf, *split, arena);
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

static void add_slice(sk_piece *piece, const sk_placed_task *reader, const sk_node *leaf,
                      const sk_placed_task *writer, uint32_t partition, sk_arena *arena) {
    sk_slice slice = {partition, 0, SK_ALL_ROWS};
    SK_EACH (portion, reader->share->portions)
        if (portion->leaf == leaf && portion->partition == partition)
            slice = slice_of(portion, writer);
    if (slice.first_row < SK_MIN(slice.end_row, writer->report->partition_rows.items[partition]))
        SK_PUSH(arena, piece->slices, slice);
}

static sk_piece piece_of(const sk_plan *plan, const sk_placed_task *reader, const sk_node *leaf,
                         const sk_placed_task *writer, sk_arena *arena) {
    const sk_member *worker = &plan->cluster->workers.items[writer->worker];
    sk_piece piece = {.task = writer->id, .worker = worker->name, .address = worker->address};
    if (leaf->facts->read == SK_READ_PARTITIONS)
        SK_EACH (partition, reader->share->partitions)
            add_slice(&piece, reader, leaf, writer, *partition, arena);
    else if (leaf->facts->read == SK_READ_ALL || writer->worker == reader->worker)
        for (uint32_t partition = 0; partition < sk_stage_partitions(leaf->stage); partition++)
            add_slice(&piece, reader, leaf, writer, partition, arena);
    return piece;
}

static sk_relation stored_relation(const sk_plan *plan, const sk_placed_task *task, const sk_node *leaf,
                                   sk_arena *arena) {
    sk_relation input = {.kind = leaf->kind == SK_NODE_CTE ? SK_RELATION_CTE : SK_RELATION_EXCHANGE,
                         .columns = columns_of(arena, leaf->stage->plan->root->outputs),
                         .ordered = leaf->facts->ordered};
    if (leaf->kind == SK_NODE_CTE) {
        input.cte = sk_cte_counts_on(plan, leaf->stage->cte, task->worker);
        return input;
    }
    SK_EACH (writer, leaf->stage->tasks) {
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

static sk_expressions routes_of(sk_arena *arena, const sk_stage_plan *stage) {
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
    sk_node *project = sk_tree_project(plan, root);
    sk_tree_define(plan, project, (sk_attribute){plan->logical.next_column++, "BOOLEAN"}, digest);
    return sk_emit(arena, project, (sk_expressions){0});
}

/* What follows a scan that is divided by ranges of a key. */
static const char *range_filter(const sk_placed_task *task, const sk_node *leaf, sk_arena *arena) {
    const sk_scan *scan = leaf->facts->scan;
    size_t column = 0;
    while (leaf->source_columns.items[column] != scan->aligned_column)
        column++;
    const char *type = leaf->outputs.items[column].type;
    uint32_t range = task->share->partitions.items[0];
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

static void add_sql(sk_plan *plan, const sk_placed_task *task, sk_task *message, sk_arena *arena) {
    sk_fragment *fragment = task->fragment;
    if (fragment->sql.parts.count == 0)
        fragment->sql = discards(task->stage)
                            ? emit_discarding(plan, fragment->root)
                            : sk_emit(plan->arena, fragment->root, routes_of(plan->arena, task->stage->plan));
    message->parts = SK_CLONE(arena, fragment->sql.parts);
    for (size_t i = 0; i < fragment->sql.leaves.count; i++) {
        const sk_node *leaf = fragment->sql.leaves.items[i];
        bool scans = leaf->kind == SK_NODE_SCAN;
        SK_PUSH(arena, message->relations,
                scans ? scan_relation(task, leaf, arena) : stored_relation(plan, task, leaf, arena));
        if (scans && leaf->facts->read == SK_READ_PARTITIONS) {
            const char **parts = message->parts.items;
            parts[i] = sk_arena_format(arena, "%s(SELECT * FROM ", parts[i]);
            parts[i + 1] = sk_arena_format(arena, "%s%s", range_filter(task, leaf, arena), parts[i + 1]);
        }
    }
}

static void add_fallback(const sk_plan *plan, const sk_placed_task *task, sk_task *message, sk_arena *arena) {
    message->fallback_sql = plan->statement->sql;
    SK_EACH (view, plan->cluster->views)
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
                        .columns = fallback ? plan->statement->columns
                                            : columns_of(arena, stage->plan->root->outputs),
                        .ordered = stage->ordered || sk_stage_keeps_order(stage),
                        .partitions = sk_stage_partitions(stage),
                        .routes = (uint32_t)stage->plan->keys.count,
                        .by_hash = stage->plan->scheme != NULL && stage->plan->scheme->kind == SK_SCHEME_HASH,
                        .sketch_precision = sk_stage_precision(plan, stage)};
    if (stage->kind == SK_OUTPUT_CTE) {
        output.cte = sk_cte_counts_on(plan, stage->cte, task->worker);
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
                         .time_zone = plan->settings->time_zone,
                         .output = output_of(plan, task, fallback, arena)};
    if (fallback)
        add_fallback(plan, task, message, arena);
    else
        add_sql(plan, task, message, arena);
    return message;
}
