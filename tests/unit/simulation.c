#include "tests/unit/simulation.h"

#include "coordinator/scheduler/run/state.h"
#include "skein/compact.h"
#include "worker/cte.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum {
    LATENCY_MICROSECONDS = 200,
    STRAGGLER_FACTOR = 5,
    BYTES_PER_ROW = 16
};

typedef struct {
    sk_cte_manager *ctes;
    double slowness;
    bool dead;
    bool has_manifest;
    uint64_t manifest_digest;
} fake_worker;

typedef struct {
    struct world *world;
    uint32_t id;
    uint32_t worker;
    sk_pieces pieces;
    uint64_t mass; /* the sum of a hash of each of its pieces */
    double share;  /* of its fragment's work */
    sk_output output;
    SK_LIST(sk_cte_source *) sources;
    size_t awaited;
    sk_error error;
    bool ended;
    bool kept;
} fake_task;

typedef struct {
    uint64_t at;
    fake_task *task;
} event;

typedef struct {
    uint32_t worker;
    sk_buffer bytes;
} envelope;

typedef struct world {
    const simulation_options *options;
    simulation_outcome *outcome;
    sk_error *error;
    sk_cluster *cluster;
    sk_arena *arena;
    uint64_t dice;
    uint64_t now;
    sk_numbers deaths; /* the numbers of the reports after which a worker dies */
    uint32_t reports;
    SK_LIST(fake_worker) workers;
    sk_store *nothing; /* stands for every sink's rows */

    /* Of one run */
    sk_run *run;
    SK_LIST(envelope) outbox;
    SK_LIST(event) heap;
    SK_LIST(fake_task *) tasks; /* by id */
    sk_counts stage_masses;     /* by id; 0 until it is needed */
} world;

static uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t hash = (a * UINT64_C(0x9E3779B97F4A7C15) + b + 1) * UINT64_C(0xD6E8FEB86659FD93);
    hash = (hash ^ hash >> 32U) * UINT64_C(0xD6E8FEB86659FD93);
    return hash ^ hash >> 32U;
}

static double fraction(uint64_t hash) {
    return (double)(hash >> 11U) * 0x1p-53;
}

static double draw(world *state) {
    return fraction(mix(state->options->seed, state->dice++));
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Keeps the first check that fails. */
#define broken(state, ...)                                                                                   \
    (void)((state)->error->kind == SK_ERROR_NONE && sk_fail((state)->error, SK_STATE_INTERNAL, __VA_ARGS__))

/* ---- The clock: a heap of tasks by when they end ---- */

static void schedule(world *state, uint64_t delay, fake_task *task) {
    event added = {state->now + LATENCY_MICROSECONDS + delay, task};
    SK_PUSH(state->arena, state->heap, added);
    size_t at = state->heap.count - 1;
    for (; at > 0 && state->heap.items[(at - 1) / 2].at > added.at; at = (at - 1) / 2)
        state->heap.items[at] = state->heap.items[(at - 1) / 2];
    state->heap.items[at] = added;
}

static event take_earliest(world *state) {
    event *heap = state->heap.items;
    event earliest = heap[0];
    event last = heap[--state->heap.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < state->heap.count; at = child) {
        child += child + 1 < state->heap.count && heap[child + 1].at < heap[child].at;
        if (heap[child].at >= last.at)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

/* ---- Each piece counts once ---- */

static uint64_t mass_of(sk_pieces pieces) {
    uint64_t mass = 0;
    for (uint32_t piece = pieces.first; piece < pieces.end; piece++)
        mass += mix(mix(pieces.task->fragment->id, pieces.task->home), piece) >> 32U;
    return mass;
}

/* Of the tasks with one home, or of all for UINT32_MAX. */
static uint64_t planned_mass(world *state, const sk_stage *stage, uint32_t home) {
    while (state->stage_masses.count <= stage->id)
        SK_PUSH(state->arena, state->stage_masses, 0);
    uint64_t own = 0;
    uint64_t *mass = home == UINT32_MAX ? &state->stage_masses.items[stage->id] : &own;
    if (*mass == 0)
        SK_EACH (fragment, stage->fragments)
            SK_EACH (task, (*fragment)->tasks)
                *mass += home == UINT32_MAX || task->home == home
                             ? mass_of((sk_pieces){task, 0, task->pieces})
                             : 0;
    return *mass;
}

static void start_if_ready(fake_task *task) {
    const sk_fragment *fragment = task->pieces.task->fragment;
    double nanoseconds = 2e6 + fragment->repeated_work + fragment->divided_work * task->share;
    if (--task->awaited == 0)
        schedule(task->world,
                 task->error.kind != SK_ERROR_NONE
                     ? 0
                     : (uint64_t)(SK_MIN(nanoseconds, 1e15) / 1000 *
                                  task->world->workers.items[task->worker].slowness *
                                  (1 + draw(task->world) / 20)),
                 task);
}

static void on_cte_ready(void *context, sk_stores outputs, const sk_error *error) {
    (void)outputs;
    fake_task *task = context;
    if (error)
        task->error = *error;
    start_if_ready(task);
}

static sk_cte_party party(const fake_task *task, sk_cte_counts counts) {
    return (sk_cte_party){task->world->run->options.id, task->id, task->pieces.task->fragment->id, counts};
}

typedef struct {
    const sk_stage *stage;
    uint64_t mass;
    sk_numbers through_manager;
} reading;

static void read_stretch(world *state, const fake_task *task, bool is_cte, sk_stretch stretch,
                         reading *read) {
    for (uint32_t i = 0; i < stretch.count; i++) {
        const fake_task *writer = state->tasks.items[stretch.task + i];
        bool through_manager = is_cte && writer->worker == task->worker;
        if (through_manager)
            SK_PUSH(state->arena, read->through_manager, writer->id);
        if (writer->worker != stretch.worker + i || (!writer->kept && !through_manager) ||
            state->workers.items[writer->worker].dead)
            broken(state, "task %u is to read task %u, whose output is not there", task->id, writer->id);
        read->stage = writer->pieces.task->fragment->stage;
        read->mass += writer->mass;
    }
}

/* The portions of a skewed partition each have only some of the writers, so those are not added up. */
static void read_relation(world *state, fake_task *task, const sk_relation *relation) {
    sk_arena *arena = sk_arena_create();
    reading read = {0};
    SK_EACH (producers, relation->producers) {
        sk_stretches stretches;
        if (!sk_stretches_unpack(producers->stretches, arena, &stretches))
            broken(state, "task %u has malformed producers", task->id);
        SK_EACH (stretch, stretches)
            read_stretch(state, task, relation->kind == SK_RELATION_CTE, *stretch, &read);
    }
    sk_arena_destroy(arena);
    bool fits = task->pieces.task->portions.count > 0;
    SK_EACH (input, task->pieces.task->fragment->inputs)
        if (!read.stage || input->stage == read.stage)
            fits |= read.mass ==
                    planned_mass(state, input->stage,
                                 input->read == SK_INPUT_HOME ? task->pieces.task->home : UINT32_MAX);
    if (!fits)
        broken(state, "task %u is not given each piece of its input exactly once", task->id);
    if (relation->kind != SK_RELATION_CTE)
        return;
    sk_cte_source *source = SK_NEW(state->arena, sk_cte_source);
    *source = (sk_cte_source){party(task, relation->cte), read.through_manager, on_cte_ready, task};
    task->awaited++;
    SK_PUSH(state->arena, task->sources, source);
    if (!sk_cte_add_source(state->workers.items[task->worker].ctes, source, &task->error))
        broken(state, "%s", task->error.message);
}

/* ---- What a worker does ---- */

static void start_task(world *state, uint32_t worker, const sk_task *message) {
    const sk_attempt *attempt = state->run->attempts.items[message->id];
    const sk_planned_task *planned = attempt->batch->pieces.task;
    sk_pieces pieces = attempt->batch->pieces;
    fake_task *task = SK_NEW(state->arena, fake_task);
    *task = (fake_task){state,
                        message->id,
                        worker,
                        pieces,
                        mass_of(pieces),
                        (double)(pieces.end - pieces.first) / planned->pieces /
                            (double)planned->fragment->tasks.count,
                        message->output,
                        .awaited = 1};
    while (state->tasks.count <= task->id)
        SK_PUSH(state->arena, state->tasks, NULL);
    state->tasks.items[task->id] = task;
    state->outcome->attempts++;
    state->outcome->moved += worker != planned->home;
    state->outcome->copies += attempt->is_copy;
    state->outcome->by_joiners += worker >= state->cluster->workers.count;
    state->outcome->reruns_of_sinks +=
        task->output.kind == SK_OUTPUT_CTE && sk_batch_stage(attempt->batch)->measured;
    sk_cte_party sink = party(task, task->output.cte);
    if (task->output.kind == SK_OUTPUT_CTE &&
        !sk_cte_add_sink(state->workers.items[worker].ctes, &sink, &task->error))
        broken(state, "%s", task->error.message);
    SK_EACH (relation, message->relations)
        if (relation->kind != SK_RELATION_SCAN)
            read_relation(state, task, relation);
    start_if_ready(task);
}

static void end_task(world *state, fake_task *task, bool succeeded) {
    sk_cte_manager *ctes = state->workers.items[task->worker].ctes;
    sk_cte_party sink = party(task, task->output.cte);
    task->kept = succeeded;
    if (task->ended)
        return;
    task->ended = true;
    SK_EACH (source, task->sources)
        sk_cte_end_source(ctes, *source);
    if (task->output.kind == SK_OUTPUT_CTE)
        sk_cte_end_sink(ctes, &sink, succeeded ? state->nothing : NULL);
}

static uint64_t role_digest(uint32_t cte, uint32_t fragment, bool sink) {
    return mix(mix(cte, fragment), sink);
}

static void take_manifest(world *state, fake_worker *worker, const sk_manifest *manifest) {
    sk_cte_set_manifest(worker->ctes, manifest);
    worker->has_manifest = true;
    worker->manifest_digest = 0;
    SK_EACH (entry, manifest->entries) {
        SK_EACH (fragment, entry->sinks)
            worker->manifest_digest += role_digest(entry->id, *fragment, true);
        SK_EACH (fragment, entry->sources)
            worker->manifest_digest += role_digest(entry->id, *fragment, false);
        const sk_manifest *first = &state->run->workers.items[0].manifest;
        state->outcome->uneven_counts |=
            first->version > 0 && sk_manifest_counts(first, entry->id).sink_num != entry->sinks.count;
    }
}

static void obey(world *state, uint32_t index, const sk_message *message) {
    fake_worker *worker = &state->workers.items[index];
    if (message->kind == SK_MESSAGE_TASK)
        start_task(state, index, &message->task);
    else if (message->kind == SK_MESSAGE_MANIFEST)
        take_manifest(state, worker, &message->manifest);
    if (message->kind != SK_MESSAGE_RELEASE)
        return;
    SK_EACH (id, message->release.tasks) {
        end_task(state, state->tasks.items[*id], false);
        sk_cte_drop_output(worker->ctes, message->query, *id);
    }
    SK_EACH (cte, message->release.ctes)
        sk_cte_release(worker->ctes, message->query, *cte);
}

/* Each fragment writes a random multiple of what was expected of it, and something into every partition. */
static sk_task_report make_report(const world *state, const fake_task *task, sk_arena *arena) {
    const sk_fragment *fragment = task->pieces.task->fragment;
    double factor = exp2(fraction(mix(state->options->seed, fragment->id)) * 5 - 3);
    uint32_t partitions = task->output.partitions;
    uint64_t rows =
        1 + (uint64_t)SK_MIN(fragment->output_bytes * task->share * factor / BYTES_PER_ROW / partitions, 1e9);
    sk_task_report report = {.rows_out = rows * partitions, .bytes_out = rows * partitions * BYTES_PER_ROW};
    if (fragment->stage == sk_plan_result(state->run->plan))
        report.rows_out = task->mass;
    for (uint32_t i = 0; i < partitions; i++) {
        SK_PUSH(arena, report.partition_rows, rows);
        SK_PUSH(arena, report.partition_bytes, rows * BYTES_PER_ROW);
    }
    for (size_t i = 0; i < task->output.columns.count; i++)
        SK_PUSH(arena, report.nulls, 0);
    size_t registers = (size_t)1 << task->output.sketch_precision;
    int rank = (int)SK_MAX(log2((double)report.rows_out / task->share / (double)registers), 1);
    for (uint32_t i = 0; task->output.sketch_precision > 0 && i < task->output.routes; i++)
        SK_PUSH(
            arena, report.sketches,
            (sk_bytes){memset(sk_arena_allocate(arena, registers), SK_MIN(rank, 40), registers), registers});
    sk_report_condense(&report, arena);
    return report;
}

static void report(world *state, fake_task *task) {
    sk_arena *arena = sk_arena_create();
    sk_message message = {.kind = SK_MESSAGE_TASK_FAILED, .id = task->id, .failure.error = task->error};
    if (task->error.kind == SK_ERROR_NONE)
        message = (sk_message){
            .kind = SK_MESSAGE_TASK_DONE, .id = task->id, .report = make_report(state, task, arena)};
    end_task(state, task, task->error.kind == SK_ERROR_NONE);
    sk_buffer bytes = {0};
    sk_message_encode(&message, &bytes);
    state->outcome->bytes += bytes.size;
    state->outcome->cpu_seconds -= cpu_seconds();
    sk_run_receive(state->run,
                   sk_message_decode(arena, (sk_bytes){(uint8_t *)bytes.data, bytes.size}, state->error),
                   NULL, state->now);
    state->outcome->cpu_seconds += cpu_seconds();
    sk_buffer_free(&bytes);
    sk_arena_destroy(arena);
}

/* ---- The CTE counts hold ---- */

static void note_presence(uint64_t *digests, const sk_fragment **last, const sk_fragment *fragment,
                          uint32_t worker) {
    if (last[worker] == fragment)
        return;
    last[worker] = fragment;
    if (fragment->stage->kind == SK_OUTPUT_CTE)
        digests[worker] += role_digest(fragment->stage->cte, fragment->id, true);
    SK_EACH (input, fragment->inputs)
        if (input->stage->kind == SK_OUTPUT_CTE)
            digests[worker] += role_digest(input->stage->cte, fragment->id, false);
}

static void recount(world *state) {
    sk_arena *arena = sk_arena_create();
    uint64_t *digests = SK_NEW_ARRAY(arena, uint64_t, state->workers.count);
    const sk_fragment **last = SK_NEW_ARRAY(arena, const sk_fragment *, state->workers.count);
    SK_EACH (stage, state->run->stages)
        SK_EACH (each, (*stage)->batches) {
            const sk_batch *batch = *each;
            const sk_planned_task *task = batch->pieces.task;
            note_presence(digests, last, task->fragment,
                          batch->attempt ? batch->attempt->worker : task->home);
            if (batch->copy)
                note_presence(digests, last, task->fragment, batch->copy->worker);
        }
    sk_stages held = sk_plan_held(state->run->plan);
    SK_EACH (stage, held)
        SK_EACH (fragment, (*stage)->fragments)
            SK_EACH (task, (*fragment)->tasks)
                note_presence(digests, last, *fragment, task->home);
    for (size_t i = 0; i < state->workers.count; i++) {
        const fake_worker *worker = &state->workers.items[i];
        if (worker->has_manifest && !worker->dead && worker->manifest_digest != digests[i])
            broken(state, "the CTE counts of worker %zu are not those of the work that is there", i);
    }
    sk_arena_destroy(arena);
}

/* ---- The coordinator ---- */

static void post(void *context, uint32_t worker, const sk_message *message) {
    world *state = context;
    envelope posted = {worker};
    sk_message_encode(message, &posted.bytes);
    state->outcome->bytes += posted.bytes.size;
    SK_PUSH(state->arena, state->outbox, posted);
}

static void step(world *state) {
    const sk_run_status *status = sk_run_status_of(state->run);
    bool is_long = sk_run_step_is_long(state->run);
    state->outcome->cpu_seconds -= cpu_seconds();
    sk_run_step(state->run, state->now, false);
    state->outcome->cpu_seconds += cpu_seconds();
    bool going = !status->complete && status->failure.kind == SK_ERROR_NONE;
    SK_EACH (posted, state->outbox) {
        sk_arena *arena = sk_arena_create();
        if (going)
            obey(state, posted->worker,
                 sk_message_decode(arena, (sk_bytes){(uint8_t *)posted->bytes.data, posted->bytes.size},
                                   state->error));
        sk_arena_destroy(arena);
        sk_buffer_free(&posted->bytes);
    }
    state->outbox.count = 0;
    /* On a large cluster, counting after every step would take longer than all the rest. */
    if (going && (is_long || state->workers.count <= 16 || state->reports % state->workers.count == 0))
        recount(state);
}

static void disturb(world *state) {
    for (unsigned i = 0; state->reports == 1 && i < state->options->joiners; i++)
        if (sk_run_add_worker(state->run, (sk_run_member){"joiner", true, 1}, true))
            SK_PUSH(state->arena, state->workers, (fake_worker){sk_cte_manager_create("joiner"), 1});
    if (!sk_numbers_contain(state->deaths, state->reports))
        return;
    uint32_t victim = (uint32_t)(draw(state) * (double)state->cluster->workers.count);
    state->outcome->losses += !state->workers.items[victim].dead;
    state->workers.items[victim].dead = true;
    sk_run_lose_worker(state->run, victim, "simulated");
}

static void play(world *state) {
    const sk_run_status *status = sk_run_status_of(state->run);
    for (step(state);
         !status->complete && status->failure.kind == SK_ERROR_NONE && state->error->kind == SK_ERROR_NONE;
         step(state)) {
        if (state->heap.count == 0 && status->deadline == 0) {
            broken(state, "the run hangs");
        } else if (status->deadline != 0 &&
                   (state->heap.count == 0 || status->deadline < state->heap.items[0].at)) {
            state->now = status->deadline;
        } else {
            event next = take_earliest(state);
            state->now = next.at;
            if (next.task->ended || state->workers.items[next.task->worker].dead)
                continue;
            report(state, next.task);
            state->reports++;
            disturb(state);
        }
    }
    sk_texts written = {0};
    if (status->complete && sk_run_sum_up(state->run, &written, state->arena) !=
                                planned_mass(state, sk_plan_result(state->run->plan), UINT32_MAX))
        broken(state, "the result does not have each of its pieces exactly once");
    if (status->failure.kind != SK_ERROR_NONE && status->failure.kind != SK_ERROR_LOST)
        broken(state, "%s", status->failure.message);
}

static void forget_run(world *state) {
    sk_run_destroy(state->run);
    SK_EACH (posted, state->outbox)
        sk_buffer_free(&posted->bytes);
    state->outbox.count = state->heap.count = state->tasks.count = state->stage_masses.count = 0;
    SK_EACH (worker, state->workers)
        sk_cte_manager_destroy(worker->ctes);
    state->workers.count = state->cluster->workers.count;
}

/* Returns whether the query is over. */
static bool run_once(world *state, const sk_statement *statement) {
    sk_cluster *cluster = state->cluster;
    uint64_t id = state->options->seed + state->outcome->restarts;
    for (size_t i = 0; i < cluster->workers.count; i++)
        cluster->workers.items[i].usable = !state->workers.items[i].dead;
    state->outcome->cpu_seconds -= cpu_seconds();
    sk_plan *plan = sk_plan_create(
        statement, cluster, &(sk_plan_options){state->options->settings, id, .discard = true}, state->error);
    state->outcome->cpu_seconds += cpu_seconds();
    if (!plan)
        return true;
    sk_run_member *members = SK_NEW_ARRAY(state->arena, sk_run_member, cluster->workers.count);
    for (size_t i = 0; i < cluster->workers.count; i++) {
        members[i] = (sk_run_member){cluster->workers.items[i].name, cluster->workers.items[i].usable, 1};
        state->workers.items[i].ctes = sk_cte_manager_create(members[i].name);
        state->workers.items[i].has_manifest = false;
    }
    state->run = sk_run_create(plan, members, cluster->workers.count,
                               &(sk_run_options){id, 0, state->options->settings, post, state});
    play(state);
    bool over = sk_run_status_of(state->run)->complete || state->error->kind != SK_ERROR_NONE;
    forget_run(state);
    sk_plan_destroy(plan);
    return over;
}

bool simulate(const sk_statement *statement, sk_cluster *cluster, const simulation_options *options,
              simulation_outcome *outcome, sk_error *error) {
    sk_budget *budget = sk_budget_create(1 << 20, "unused");
    world state = {options, outcome,           error,
                   cluster, sk_arena_create(), .nothing = sk_store_create(budget, 1)};
    *outcome = (simulation_outcome){0};
    error->kind = SK_ERROR_NONE;
    for (size_t i = 0; i < cluster->workers.count; i++) {
        /* Spread evenly, so that the share is the same at every size. */
        bool straggles =
            floor((double)(i + 1) * options->stragglers) > floor((double)i * options->stragglers);
        SK_PUSH(state.arena, state.workers, (fake_worker){.slowness = straggles ? STRAGGLER_FACTOR : 1});
    }
    for (unsigned i = 0; i < options->losses; i++)
        SK_PUSH(state.arena, state.deaths, 1 + (uint32_t)(draw(&state) * options->lifetime));
    while (error->kind == SK_ERROR_NONE && !run_once(&state, statement))
        if (++outcome->restarts > outcome->losses)
            broken(&state, "a run failed though no worker was lost");
    outcome->microseconds = state.now;
    sk_store_release(state.nothing);
    sk_budget_destroy(budget);
    sk_arena_destroy(state.arena);
    return error->kind == SK_ERROR_NONE;
}
