#include "worker/exchange/writer.h"

#include "skein/sketch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    LARGE_BLOCK = 256 << 10, /* stays in the cache while it is built, and divides a page well */
    SMALL_BLOCK = 2 << 10,
    LANE_BYTES = 4 << 20, /* with many partitions, blocks shrink to keep a lane's buffers near this */
    FEW_PARTITIONS = 32,
    RUN_STRIDE = SK_BLOCK_ROWS + 16, /* not a power of two, so that runs fall in different cache sets */
    GREATEST_PARTITIONS = 1 << 20,
};

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

/* A range of a lane's `order`. */
typedef struct {
    uint32_t start;
    uint32_t end;
} row_run;

typedef struct {
    sk_block_builder *builder;
    size_t weight; /* an estimate of what the builder holds */
    uint64_t rows;
    uint64_t bytes;
} partition_buffer;

struct sk_lane {
    sk_writer *writer;
    SLIST_ENTRY(sk_lane) siblings;
    bool taken;
    bool checked; /* the types of its first chunk */
    sk_block_source *source;
    partition_buffer *partitions;
    row_run *runs;
    uint32_t *order; /* the chunk's row numbers, grouped by partition */
    uint64_t *nulls;
    uint8_t *sketches;
    sk_buffer overflow;
    uint64_t hashes[SK_BLOCK_ROWS];
    uint32_t targets[SK_BLOCK_ROWS];
};

struct sk_writer {
    const sk_output *output;
    sk_budget *budget;
    sk_block_layout *layout;
    sk_store *store;
    uint32_t partitions;
    size_t block_bytes;
    size_t sketch_size; /* for each route, or 0 */
    pthread_mutex_t lock;
    SLIST_HEAD(, sk_lane) lanes;
};

static bool is_sound(const sk_output *output) {
    bool sketchable = output->sketch_precision >= SK_SKETCH_LEAST_PRECISION &&
                      output->sketch_precision <= SK_SKETCH_GREATEST_PRECISION;
    return output->partitions <= GREATEST_PARTITIONS && (output->sketch_precision == 0 || sketchable) &&
           (output->by_hash || output->routes <= 1);
}

sk_writer *sk_writer_create(sk_budget *budget, const sk_output *output, const duckdb_logical_type *types,
                            sk_error *error) {
    if (!is_sound(output)) {
        sk_fail(error, SK_STATE_INTERNAL, "an output cannot have %u partitions, %u routes and precision %u",
                output->partitions, output->routes, output->sketch_precision);
        return NULL;
    }
    sk_block_layout *layout = sk_block_layout_create(types, output->columns.count, error);
    if (layout == NULL)
        return NULL;
    sk_writer *writer = sk_allocate(sizeof *writer);
    writer->output = output;
    writer->budget = budget;
    writer->layout = layout;
    writer->partitions = SK_MAX(output->partitions, 1);
    writer->store = sk_store_create(budget, writer->partitions);
    writer->block_bytes = SK_MAX(SK_MIN(LANE_BYTES / writer->partitions, LARGE_BLOCK), SMALL_BLOCK);
    if (output->by_hash && output->sketch_precision > 0)
        writer->sketch_size = (size_t)1 << output->sketch_precision;
    pthread_mutex_init(&writer->lock, NULL);
    return writer;
}

/* ---- Lanes ---- */

static uint64_t lane_cost(const sk_writer *writer) {
    return sizeof(sk_lane) + writer->partitions * writer->block_bytes +
           writer->output->routes * writer->sketch_size;
}

static sk_lane *create_lane(sk_writer *writer) {
    sk_lane *lane = sk_allocate(sizeof *lane);
    lane->writer = writer;
    lane->source = sk_block_source_create(writer->layout);
    lane->partitions = sk_allocate(writer->partitions * sizeof *lane->partitions);
    lane->runs = sk_allocate(writer->partitions * sizeof *lane->runs);
    lane->order =
        sk_reallocate(NULL, SK_MIN(writer->partitions, FEW_PARTITIONS) * RUN_STRIDE * sizeof *lane->order);
    lane->nulls = sk_allocate(writer->output->columns.count * sizeof *lane->nulls);
    lane->sketches = sk_allocate(writer->output->routes * writer->sketch_size);
    for (uint32_t row = 0; row < SK_BLOCK_ROWS; row++)
        lane->order[row] = row;
    sk_budget_charge(writer->budget, lane_cost(writer));
    return lane;
}

static void destroy_lane(sk_lane *lane) {
    sk_budget_refund(lane->writer->budget, lane_cost(lane->writer));
    for (uint32_t partition = 0; partition < lane->writer->partitions; partition++)
        sk_block_builder_destroy(lane->partitions[partition].builder);
    sk_block_source_destroy(lane->source);
    sk_buffer_free(&lane->overflow);
    free(lane->partitions);
    free(lane->runs);
    free(lane->order);
    free(lane->nulls);
    free(lane->sketches);
    free(lane);
}

sk_lane *sk_writer_enter(sk_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    sk_lane *lane = SLIST_FIRST(&writer->lanes);
    while (lane != NULL && lane->taken)
        lane = SLIST_NEXT(lane, siblings);
    if (lane == NULL) {
        lane = create_lane(writer);
        SLIST_INSERT_HEAD(&writer->lanes, lane, siblings);
    }
    lane->taken = true;
    pthread_mutex_unlock(&writer->lock);
    return lane;
}

void sk_lane_leave(sk_lane *lane) {
    sk_writer *writer = lane->writer;
    pthread_mutex_lock(&writer->lock);
    lane->taken = false;
    pthread_mutex_unlock(&writer->lock);
}

/* ---- Filling blocks ---- */

static bool seal(sk_lane *lane, uint32_t partition, sk_error *error) {
    partition_buffer *buffer = &lane->partitions[partition];
    if (buffer->builder == NULL || sk_block_builder_rows(buffer->builder) == 0)
        return true;
    size_t size = sk_block_builder_size(buffer->builder);
    if (size > SK_BLOCK_GREATEST_SIZE)
        return sk_fail(error, SK_STATE_LIMIT, "rows of %zu bytes are too large to pass between tasks", size);
    sk_block_header header = {
        .format = SK_BLOCK_PLAIN, .size = (uint32_t)size, .rows = sk_block_builder_rows(buffer->builder)};
    buffer->rows += header.rows;
    buffer->bytes += size;
    buffer->weight = 0;

    uint8_t *placed = sk_store_place(lane->writer->store, partition, &header);
    uint8_t *block = placed != NULL ? placed : (uint8_t *)sk_buffer_reserve(&lane->overflow, size);
    sk_block_builder_finish(buffer->builder, block);
    return placed != NULL || sk_store_spill(lane->writer->store, partition, (sk_bytes){block, size}, error);
}

static bool add_rows(sk_lane *lane, uint32_t partition, const uint32_t *rows, size_t count, size_t row_bytes,
                     sk_error *error) {
    partition_buffer *buffer = &lane->partitions[partition];
    size_t block_bytes = lane->writer->block_bytes;
    while (count > 0) {
        if (buffer->builder == NULL)
            buffer->builder = sk_block_builder_create(lane->writer->layout);
        size_t room = SK_MIN(SK_BLOCK_ROWS - sk_block_builder_rows(buffer->builder),
                             (block_bytes - buffer->weight) / row_bytes + 1);
        size_t taken = SK_MIN(count, room);
        sk_block_builder_add(buffer->builder, lane->source, rows, taken);
        buffer->weight += taken * row_bytes;
        if (taken == room && !seal(lane, partition, error))
            return false;
        rows += taken;
        count -= taken;
    }
    return true;
}

/* ---- Routing ---- */

static const uint64_t *route_values(duckdb_data_chunk chunk, uint32_t route) {
    return duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, route));
}

static const uint64_t *combine_hashes(sk_lane *lane, duckdb_data_chunk chunk, size_t rows) {
    const uint64_t *hashes = route_values(chunk, 0);
    for (uint32_t route = 1; route < lane->writer->output->routes; route++) {
        const uint64_t *next = route_values(chunk, route);
        for (size_t row = 0; row < rows; row++)
            lane->hashes[row] = hashes[row] * GOLDEN_RATIO + next[row];
        hashes = lane->hashes;
    }
    return hashes;
}

/*
 * DuckDB's own tables use a hash's high bits and its low ones. Were the partition a range of either, a
 * consumer's keys would crowd into part of each table, so it comes from a product that depends on all of
 * them.
 */
static uint32_t partition_of(uint64_t hash, uint64_t partitions) {
    return (uint32_t)((hash * GOLDEN_RATIO >> 32) * partitions >> 32);
}

static void route_by_hash(sk_lane *lane, const uint64_t *hashes, size_t rows) {
    uint32_t partitions = lane->writer->partitions;
    for (size_t row = 0; row < rows; row++)
        lane->targets[row] = partition_of(hashes[row], partitions);
}

static bool route_by_number(sk_lane *lane, duckdb_data_chunk chunk, size_t rows, sk_error *error) {
    const uint64_t *numbers = route_values(chunk, 0);
    uint64_t *validity = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(chunk, 0));
    for (size_t row = 0; row < rows; row++) {
        if ((validity != NULL && !duckdb_validity_row_is_valid(validity, row)) ||
            numbers[row] >= lane->writer->partitions)
            return sk_fail(error, SK_STATE_INTERNAL, "a row was routed to none of the %u partitions",
                           lane->writer->partitions);
        lane->targets[row] = (uint32_t)numbers[row];
    }
    return true;
}

/* A counting sort into `order`, which keeps each partition's rows ascending. */
static void sort_by_target(sk_lane *lane, size_t rows) {
    row_run *runs = lane->runs;
    uint32_t partitions = lane->writer->partitions;
    memset(runs, 0, partitions * sizeof *runs);
    for (size_t row = 0; row < rows; row++)
        runs[lane->targets[row]].end++;
    for (uint32_t partition = 0, start = 0; partition < partitions; partition++) {
        uint32_t count = runs[partition].end;
        runs[partition] = (row_run){start, start};
        start += count;
    }
    for (uint32_t row = 0; row < rows; row++)
        lane->order[runs[lane->targets[row]].end++] = row;
}

/* With few partitions `order` has room for every row in each, so one pass is enough. */
static void deal_by_hash(sk_lane *lane, const uint64_t *hashes, size_t rows) {
    uint32_t partitions = lane->writer->partitions;
    uint32_t *restrict order = lane->order;
    uint32_t ends[FEW_PARTITIONS];
    for (uint32_t partition = 0; partition < partitions; partition++)
        ends[partition] = partition * RUN_STRIDE;
    for (uint32_t row = 0; row < rows; row++)
        order[ends[partition_of(hashes[row], partitions)]++] = row;
    for (uint32_t partition = 0; partition < partitions; partition++)
        lane->runs[partition] = (row_run){partition * RUN_STRIDE, ends[partition]};
}

/* Finds each partition's run of rows. */
static bool route_rows(sk_lane *lane, duckdb_data_chunk chunk, size_t rows, sk_error *error) {
    const sk_writer *writer = lane->writer;
    if (writer->output->by_hash && writer->partitions <= FEW_PARTITIONS) {
        deal_by_hash(lane, combine_hashes(lane, chunk, rows), rows);
        return true;
    }
    if (writer->output->by_hash)
        route_by_hash(lane, combine_hashes(lane, chunk, rows), rows);
    else if (!route_by_number(lane, chunk, rows, error))
        return false;
    sort_by_target(lane, rows);
    return true;
}

static void measure(sk_lane *lane, duckdb_data_chunk chunk, size_t rows) {
    const sk_output *output = lane->writer->output;
    size_t sketch_size = lane->writer->sketch_size;
    for (size_t column = 0; column < output->columns.count; column++)
        lane->nulls[column] += sk_block_source_nulls(lane->source, column);
    for (uint32_t route = 0; sketch_size > 0 && route < output->routes; route++)
        sk_sketch_add(lane->sketches + route * sketch_size, output->sketch_precision,
                      route_values(chunk, route), rows);
}

bool sk_lane_write(sk_lane *lane, duckdb_data_chunk chunk, sk_error *error) {
    const sk_writer *writer = lane->writer;
    const sk_output *output = writer->output;
    size_t rows = duckdb_data_chunk_get_size(chunk);
    if (rows == 0)
        return true;
    if (rows > SK_BLOCK_ROWS ||
        (!lane->checked && !sk_block_layout_fits(writer->layout, chunk, output->routes)))
        return sk_fail(error, SK_STATE_INTERNAL, "a task's rows do not have the types of its output");
    lane->checked = true;
    size_t row_bytes = sk_block_source_load(lane->source, chunk, output->routes) / rows + 1;
    measure(lane, chunk, rows);
    if (writer->partitions == 1 || output->routes == 0)
        return add_rows(lane, 0, lane->order, rows, row_bytes, error);

    if (!route_rows(lane, chunk, rows, error))
        return false;
    for (uint32_t partition = 0; partition < writer->partitions; partition++) {
        row_run run = lane->runs[partition];
        if (!add_rows(lane, partition, lane->order + run.start, run.end - run.start, row_bytes, error))
            return false;
    }
    return true;
}

/* ---- Finishing ---- */

static sk_counts zeroes(sk_arena *arena, size_t count) {
    return (sk_counts){SK_NEW_ARRAY(arena, uint64_t, count), count, count};
}

static bool finish_lane(sk_lane *lane, uint8_t *sketches, sk_task_report *report, sk_error *error) {
    const sk_writer *writer = lane->writer;
    for (uint32_t partition = 0; partition < writer->partitions; partition++) {
        if (!seal(lane, partition, error))
            return false;
        const partition_buffer *buffer = &lane->partitions[partition];
        report->partition_rows.items[partition] += buffer->rows;
        report->partition_bytes.items[partition] += buffer->bytes;
        report->rows_out += buffer->rows;
        report->bytes_out += buffer->bytes;
    }
    for (size_t column = 0; column < report->nulls.count; column++)
        report->nulls.items[column] += lane->nulls[column];
    for (size_t at = 0; at < report->sketches.count * writer->sketch_size; at += writer->sketch_size) {
        sk_bytes sketch = {lane->sketches + at, writer->sketch_size};
        if (!sk_sketch_merge(sketches + at, writer->output->sketch_precision, sketch, error))
            return false;
    }
    return true;
}

sk_store *sk_writer_finish(sk_writer *writer, sk_arena *arena, sk_task_report *report, sk_error *error) {
    const sk_output *output = writer->output;
    report->partition_rows = zeroes(arena, writer->partitions);
    report->partition_bytes = zeroes(arena, writer->partitions);
    report->nulls = zeroes(arena, output->columns.count);
    uint8_t *sketches = sk_arena_allocate(arena, output->routes * writer->sketch_size);
    for (uint32_t route = 0; writer->sketch_size > 0 && route < output->routes; route++)
        SK_PUSH(arena, report->sketches,
                (sk_bytes){sketches + route * writer->sketch_size, writer->sketch_size});

    for (sk_lane *lane = SLIST_FIRST(&writer->lanes); lane != NULL; lane = SLIST_NEXT(lane, siblings)) {
        if (!finish_lane(lane, sketches, report, error))
            return NULL;
    }
    report->bytes_spilled += sk_store_spilled_bytes(writer->store);
    return sk_store_retain(writer->store);
}

void sk_writer_destroy(sk_writer *writer) {
    if (writer == NULL)
        return;
    for (sk_lane *lane; (lane = SLIST_FIRST(&writer->lanes)) != NULL; destroy_lane(lane))
        SLIST_REMOVE_HEAD(&writer->lanes, siblings);
    sk_store_release(writer->store);
    sk_block_layout_destroy(writer->layout);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}
