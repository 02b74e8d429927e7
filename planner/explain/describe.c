/* The plan as one JSON object, from which the other forms are rendered. */
#include "planner/cost/cost.h"
#include "planner/explain/names.h"
#include "planner/explain/profile.h"
#include "planner/fragment/pieces.h"

#include <math.h>
#include <string.h>

typedef struct {
    const sk_plan *plan;
    sk_arena *arena;
    sk_stages stages;
    sk_progress_list tasks;
    sk_manifest *manifests; /* for each worker */
    bool analyze;
} description;

static json_t *whole_number(double number) {
    return json_integer((json_int_t)llround(number));
}

static json_t *milliseconds(uint64_t microseconds) {
    return json_real((double)microseconds / 1000);
}

static void add_once(json_t *array, json_t *item) {
    size_t index;
    json_t *known;
    json_array_foreach (array, index, known)
        if (json_equal(known, item)) {
            json_decref(item);
            return;
        }
    json_array_append_new(array, item);
}

static bool is_exchange(const sk_stage *stage) {
    return stage->kind == SK_OUTPUT_EXCHANGE && !stage->plan->is_result;
}

static json_t *describe_registration(const sk_manifest *manifest, uint32_t cte, const char *role) {
    sk_cte_counts counts = sk_manifest_counts(manifest, cte);
    return json_pack("{si ss si si}", "id", cte, "role", role, "sink_num", counts.sink_num, "source_num",
                     counts.source_num);
}

static json_t *describe_task(const description *state, const sk_task_progress *task) {
    const sk_fragment *fragment = task->fragment;
    const sk_manifest *manifest = &state->manifests[task->worker];
    json_t *ctes = json_array();
    if (fragment->stage->kind == SK_OUTPUT_CTE)
        json_array_append_new(ctes, describe_registration(manifest, fragment->stage->cte, "sink"));
    SK_EACH (input, fragment->inputs)
        if (input->stage->kind == SK_OUTPUT_CTE)
            json_array_append_new(ctes, describe_registration(manifest, input->stage->cte, "source"));
    json_t *object = json_pack("{sI ss sI so}", "id", (json_int_t)(task - state->tasks.items), "worker",
                               task->name, "splits", (json_int_t)task->splits, "cte", ctes);
    const sk_task_report *report = &task->total;
    const sk_stage *result = state->plan->result;
    if (task->finished)
        json_object_update_new(
            object,
            json_pack("{sI sI sI sI so so so si si si}", "rows_in", (json_int_t)report->rows_in, "rows_out",
                      (json_int_t)report->rows_out, "bytes_fetched", (json_int_t)report->bytes_fetched,
                      "bytes_spilled", (json_int_t)report->bytes_spilled, "run_ms",
                      milliseconds(report->run_microseconds), "started_ms", milliseconds(task->started),
                      "ended_ms", milliseconds(task->ended), "batches", task->batches, "moved_batches",
                      task->moved, "second_copies", task->copies));
    else if (state->analyze && result != NULL && result->plan->physical->output.finished)
        json_object_set_new(object, "rows_in", json_integer(0));
    if (task->begun && !task->finished)
        json_object_set_new(object, "so_far",
                            json_pack("{so sI sI si si}", "started_ms", milliseconds(task->started),
                                      "rows_in", (json_int_t)report->rows_in, "rows_out",
                                      (json_int_t)report->rows_out, "batches", task->batches, "batches_done",
                                      task->batches_done));
    return object;
}

static void add_operator(sk_planner *planner, sk_node *node, void *operators) {
    static const char *const names[SK_NODE_WORKING + 1] = {
        [SK_NODE_AGGREGATE] = "aggregate", [SK_NODE_DISTINCT] = "distinct",
        [SK_NODE_WINDOW] = "window",       [SK_NODE_UNNEST] = "unnest",
        [SK_NODE_SORT] = "sort",           [SK_NODE_LIMIT] = "limit",
        [SK_NODE_SAMPLE] = "sample",       [SK_NODE_JOIN] = "join",
        [SK_NODE_UNION_ALL] = "union",     [SK_NODE_SET] = "set",
        [SK_NODE_RECURSIVE] = "recursion"};
    (void)planner;
    const char *name = node->is_filter ? "runtime filter" : names[node->kind];
    if (name != NULL)
        json_array_append_new(operators,
                              json_sprintf("%s%s", node->phase == SK_PHASE_PARTIAL ? "partial " : "", name));
}

static void add_totals(json_t *object, sk_progress_list tasks) {
    uint64_t rows = 0;
    uint64_t bytes = 0;
    uint64_t longest = 0;
    SK_EACH (task, tasks) {
        if (!task->finished)
            return;
        rows += task->total.rows_out;
        bytes += task->total.bytes_out;
        longest = SK_MAX(longest, task->total.run_microseconds);
    }
    json_object_update_new(object, json_pack("{sI sI so}", "rows", (json_int_t)rows, "bytes",
                                             (json_int_t)bytes, "time_ms", milliseconds(longest)));
}

static json_t *describe_fragment(const description *state, sk_progress_list placed) {
    const sk_fragment *fragment = placed.items[0].fragment;
    const sk_stage *stage = fragment->stage;
    json_t *scans = json_array();
    json_t *inputs = json_array();
    json_t *tasks = json_array();
    json_t *operators = json_array();
    json_int_t replicas = 0;
    SK_EACH (leaf, fragment->plan->leaves) {
        if ((*leaf)->stage == NULL) {
            add_once(scans, json_string((*leaf)->operation->table->name));
            replicas += (*leaf)->operation->table->replica_files;
        } else if (!sk_is_cte_source(*leaf)) {
            add_once(inputs, json_integer((*leaf)->stage->cut->id));
        }
    }
    SK_EACH (task, placed)
        json_array_append_new(tasks, describe_task(state, task));
    sk_tree_walk(NULL, fragment->plan->root->operation, add_operator, operators);
    bool sink = stage->kind == SK_OUTPUT_CTE;
    bool sender = is_exchange(stage);
    json_t *object =
        json_pack("{si si ss ss so so so sI so so so}", "id", fragment->id, "stage", stage->id, "output",
                  sink     ? "cte_sink"
                  : sender ? "exchange"
                           : "result",
                  "label",
                  sink     ? "CTESink"
                  : sender ? "ExchangeSender"
                           : "Result",
                  "exchange", sender ? json_integer(stage->id) : json_null(), "inputs", inputs, "scans",
                  scans, "replica_files", replicas, "operators", operators, "estimated_rows",
                  whole_number(sk_rows(fragment->plan->root->operation)), "tasks", tasks);
    if (state->analyze)
        add_totals(object, placed);
    json_t *profile = sk_describe_profile(fragment, placed);
    if (profile != NULL)
        json_object_set_new(object, "profile", profile);
    return object;
}

typedef struct {
    const sk_stage *stage;
    const sk_fragment *fragment;
    const sk_physical *leaf;
} reader;
typedef SK_LIST(reader) readers;

static readers readers_of(const description *state, const sk_stage *input) {
    readers found = {0};
    SK_EACH (stage, state->stages)
        SK_EACH (fragment, (*stage)->fragments)
            SK_EACH (leaf, (*fragment)->plan->leaves)
                if ((*leaf)->stage == input->plan->physical)
                    SK_PUSH(state->arena, found, (reader){*stage, *fragment, *leaf});
    return found;
}

/* An exchange is named for how it is read in the end, which may not be what its writers expected. */
static const char *exchange_kind(const sk_stage *stage, readers all) {
    bool partitioned = all.count == 0;
    bool copied = false;
    SK_EACH (each, all) {
        partitioned |= each->leaf->read == SK_READ_PARTITIONS;
        copied |= each->leaf->read == SK_READ_ALL && each->fragment->plan->root->locus.kind != SK_WHOLE;
    }
    if (partitioned && stage->plan->physical->scheme != NULL)
        return stage->plan->physical->scheme->kind == SK_SCHEME_HASH ||
                       stage->plan->physical->scheme->kind == SK_SCHEME_BUCKET
                   ? "hash"
                   : "range";
    return copied ? "broadcast" : "gather";
}

static json_t *describe_columns(const description *state, const sk_stage *stage, bool hashed) {
    json_t *columns = json_array();
    const sk_stored *output = &stage->plan->physical->output;
    const sk_node *root = output->producer;
    for (size_t i = 0; i < root->outputs.count; i++) {
        double distinct = hashed ? output->distinct[i] : -1;
        const char *name = sk_name_expression(state->arena, root, sk_output_reference(state->arena, root, i));
        json_array_append_new(columns,
                              json_pack("{ss sI so}", "name", name, "nulls", (json_int_t)output->nulls[i],
                                        "distinct", distinct < 0 ? json_null() : whole_number(distinct)));
    }
    return columns;
}

static json_t *describe_exchange(const description *state, const sk_stage *stage) {
    readers all = readers_of(state, stage);
    json_t *from = json_array();
    json_t *to = json_array();
    json_t *keys = json_array();
    SK_EACH (fragment, stage->fragments)
        json_array_append_new(from, json_integer((*fragment)->id));
    SK_EACH (each, all)
        add_once(to, json_integer(each->fragment->id));
    const char *kind = exchange_kind(stage, all);
    bool hashed = strcmp(kind, "hash") == 0;
    if (hashed || strcmp(kind, "range") == 0)
        SK_EACH (key, stage->plan->physical->keys)
            json_array_append_new(keys, json_string(sk_name_expression(
                                            state->arena, stage->plan->physical->root->operation, *key)));
    json_t *object =
        json_pack("{si ss so so so si so}", "id", stage->id, "kind", kind, "from", from, "to", to, "keys",
                  keys, "partitions", sk_stage_partitions(stage->plan->physical), "estimated_rows",
                  whole_number(sk_rows(stage->plan->physical->root->operation)));
    const sk_stored *measured = &stage->plan->physical->output;
    if (state->analyze)
        json_object_update_new(
            object,
            json_pack("{sI sI so}", "rows", (json_int_t)measured->rows, "bytes", (json_int_t)measured->bytes,
                      "columns", measured->finished ? describe_columns(state, stage, hashed) : json_array()));
    return object;
}

/* Whether the fragment only passes the CTE on, to a reader that could not run beside its sinks. */
static bool is_relay(const reader *each) {
    const sk_physical *node = each->fragment->plan->root;
    while (node->operation->kind == SK_NODE_PROJECT || node->operation->kind == SK_NODE_FILTER)
        node = SK_INPUT(node, 0);
    return node == each->leaf && is_exchange(each->stage) && each->stage->plan->physical->scheme == NULL &&
           each->stage->plan->physical->cte == NULL;
}

/* NULL for a reader that is colocated with the sinks. */
static const char *why_exchanged(const description *state, const sk_stage *stage, const reader *each) {
    if (stage->kind == SK_OUTPUT_CTE)
        return is_relay(each) ? "a reader needs all of its rows on workers that do not hold them" : NULL;
    if (state->plan->planner.settings->cte_mode == SK_CTE_EXCHANGE)
        return "skein.cte_mode is exchange";
    return stage->plan->physical->root->locus.kind == SK_WHOLE
               ? "its producer is one task, and its readers may run anywhere"
               : "it is small, and a reader needs all of its rows";
}

static json_t *describe_cte(const description *state, const sk_cte *cte) {
    static const char beside[] = "its readers run beside its sinks";
    const sk_physical_stage *physical = state->plan->physical.ctes[cte->id];
    const sk_stage *stage = physical == NULL ? NULL : physical->cut;
    json_t *list = json_array();
    const char *reason = NULL;
    bool colocated = false;
    readers all = stage == NULL ? (readers){0} : readers_of(state, stage);
    SK_EACH (each, all) {
        const char *why = why_exchanged(state, stage, each);
        reason = why == NULL ? reason : why;
        colocated |= why == NULL;
        json_array_append_new(list, json_pack("{si ss ss}", "fragment", each->fragment->id, "mode",
                                              why == NULL ? "colocated" : "exchange", "reason",
                                              why == NULL ? beside : why));
    }
    const char *mode = reason == NULL ? "colocated" : colocated ? "mixed" : "exchange";
    if (all.count == 0) {
        mode = stage == NULL ? "inline" : stage->kind == SK_OUTPUT_CTE ? "colocated" : "exchange";
        reason = cte->inlined != NULL ? cte->inlined : "nothing reads it";
    }
    return json_pack("{si ss so ss ss so}", "id", cte->id, "name", cte->name, "stage",
                     stage == NULL ? json_null() : json_integer(stage->id), "mode", mode, "reason",
                     reason == NULL ? beside : reason, "readers", list);
}

/* Adds the first placement of the fragments that come after those in the list. */
static void add_planned_tasks(description *state) {
    uint32_t first =
        state->tasks.count == 0 ? 0 : state->tasks.items[state->tasks.count - 1].fragment->id + 1;
    SK_EACH (stage, state->stages)
        SK_EACH (fragment, (*stage)->fragments)
            for (size_t i = 0; (*fragment)->id >= first && i < (*fragment)->tasks.count; i++) {
                const sk_planned_task *task = &(*fragment)->tasks.items[i];
                SK_PUSH(state->arena, state->tasks,
                        (sk_task_progress){*fragment, task->home,
                                           state->plan->planner.cluster->workers.items[task->home].name,
                                           sk_pieces_count_splits(sk_all_pieces(task), state->arena)});
            }
}

static void count_ctes(description *state) {
    size_t workers = 0;
    SK_EACH (task, state->tasks)
        workers = SK_MAX(workers, task->worker + (size_t)1);
    sk_fragments *present = SK_NEW_ARRAY(state->arena, sk_fragments, workers);
    SK_EACH (task, state->tasks)
        if (sk_fragment_uses_cte(task->fragment))
            SK_PUSH(state->arena, present[task->worker], task->fragment);
    state->manifests = SK_NEW_ARRAY(state->arena, sk_manifest, workers);
    for (size_t worker = 0; worker < workers; worker++)
        state->manifests[worker] = sk_count_ctes(present[worker], state->arena);
}

static json_t *describe(const sk_plan *plan, sk_progress_list progress, bool analyze) {
    description state = {.plan = plan, .arena = sk_arena_create(), .analyze = analyze};
    state.stages = sk_plan_all_stages(plan, state.arena);
    state.tasks = SK_CLONE(state.arena, progress);
    add_planned_tasks(&state);
    count_ctes(&state);
    json_t *fragments = json_array();
    json_t *exchanges = json_array();
    json_t *ctes = json_array();
    for (size_t first = 0, end = 0; first < state.tasks.count; first = end) {
        while (end < state.tasks.count &&
               state.tasks.items[end].fragment == state.tasks.items[first].fragment)
            end++;
        json_array_append_new(
            fragments, describe_fragment(&state, (sk_progress_list){state.tasks.items + first, end - first}));
    }
    SK_EACH (stage, state.stages)
        if (is_exchange(*stage))
            json_array_append_new(exchanges, describe_exchange(&state, *stage));
    SK_EACH (cte, plan->planner.logical.ctes)
        json_array_append_new(ctes, describe_cte(&state, *cte));
    json_t *object = json_pack("{ss? so so so}", "fallback", plan->statement->unsupported, "fragments",
                               fragments, "ctes", ctes, "exchanges", exchanges);
    if (analyze) {
        json_t *adaptations = json_array();
        SK_EACH (adaptation, plan->planner.adaptations)
            json_array_append_new(
                adaptations, json_pack("{ss ss}", "rule", adaptation->rule, "detail", adaptation->detail));
        json_object_set_new(object, "adaptations", adaptations);
    }
    sk_arena_destroy(state.arena);
    return object;
}

json_t *sk_plan_explain(const sk_plan *plan) {
    return describe(plan, (sk_progress_list){0}, false);
}

json_t *sk_plan_analyze(const sk_plan *plan, sk_progress_list progress) {
    return describe(plan, progress, true);
}
