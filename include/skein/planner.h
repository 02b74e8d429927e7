/*
 * The planner: a bound statement and a cluster in, fragments and tasks out. It has no sockets, threads or
 * clocks.
 *
 * A plan is a DAG of stages. A stage is one output (an exchange, a CTE or the result) and the fragments that
 * feed it: several, where a UNION ALL was untwisted. The scheduler repeats: start the tasks of each committed
 * stage whose inputs exist; record reports; when a stage has finished, call sk_plan_advance.
 */
#ifndef SKEIN_PLANNER_H
#define SKEIN_PLANNER_H

#include "skein/binder.h"
#include "skein/task.h"

#include <jansson.h>

typedef struct sk_plan sk_plan;
typedef struct sk_stage sk_stage;

typedef struct {
    uint32_t id;
    uint32_t worker; /* index of sk_cluster.workers */
    sk_stage *stage;
    struct sk_fragment *fragment;
    struct sk_pieces *pieces;     /* which splits and partitions it reads */
    const sk_task_report *report; /* NULL until sk_plan_record */
    uint64_t started;             /* microseconds after the query began; set by the scheduler, for EXPLAIN */
    uint64_t ended;
} sk_placed_task;

struct sk_stage {
    uint32_t id;
    sk_output_kind kind;
    uint32_t cte; /* the CTE's id, if the kind is SK_OUTPUT_CTE */
    bool ordered; /* result: the tasks' rows must reach the client in the order of `tasks` */
    uint64_t
        limit; /* result: if not 0, any so many of its rows are the answer, and the tasks may give more */
    bool repeatable; /* a task that runs again on the same inputs puts the same rows in each partition */
    /*
     * A task may be sent once every exchange among `inputs` has finished and every CTE among them has been
     * sent: the worker's CTE manager holds it until the local sinks are done.
     */
    SK_LIST(sk_stage *) inputs;
    SK_LIST(sk_placed_task *) tasks; /* none, if there is nothing to do: the stage has then finished */
    struct sk_stage_plan *plan;      /* the planner's own */
};
typedef SK_LIST(sk_stage *) sk_stages;

typedef struct {
    sk_settings settings;
    uint64_t query;                 /* goes into each task and manifest */
    bool explain_only;              /* commit every stage at once, since no statistics will come */
    sk_bytes formats;               /* of the result; see skein/rows.h */
    const char *destination;        /* if not NULL, write a table instead of streaming a result */
    sk_columns destination_columns; /* that table's columns; the result is cast to them by position */
    bool discard;                   /* EXPLAIN ANALYZE: count the result's rows and send none */
} sk_plan_options;

/*
 * Plans and validates. The statement is not changed, so it may be planned again for another cluster, but it
 * and the cluster must outlive the plan. Fails, naming the table and the worker, if a split has no usable
 * worker; and if the statement needs the fallback and the settings forbid it. One thread uses a plan at a
 * time.
 */
sk_plan *sk_plan_create(const sk_statement *statement, const sk_cluster *cluster,
                        const sk_plan_options *options, sk_error *error);
void sk_plan_destroy(sk_plan *plan);

/* The committed stages, each after its inputs; a stage's id is its index. The list only grows; the result is
 * last. */
sk_stages sk_plan_stages(const sk_plan *plan);
/* The last stage, or NULL until it is committed. The query is over when it has finished. */
sk_stage *sk_plan_result(const sk_plan *plan);
/* Copies a successful task's report into the plan. Fails on one that is malformed. */
bool sk_plan_record(sk_plan *plan, sk_placed_task *task, const sk_task_report *report,
                    sk_error *error) SK_CHECKED;
bool sk_stage_finished(const sk_stage *stage);
/* Plans what was held back again, from all that is now measured. It may commit stages and raise the version.
 */
bool sk_plan_advance(sk_plan *plan, sk_error *error) SK_CHECKED;
uint32_t sk_plan_version(const sk_plan *plan);
/* Whether a stage that is unfinished or held back may yet read this one. If not, its output can be released.
 */
bool sk_plan_needs(const sk_plan *plan, const sk_stage *stage);

/* The message for a task whose exchange inputs have finished, with the CTE counts of the current version. */
sk_task *sk_plan_task(sk_plan *plan, const sk_placed_task *task, sk_arena *arena, sk_error *error);
/* The current version's manifest for a worker. It must reach the worker before any such task that has a CTE.
 */
sk_manifest *sk_plan_manifest(const sk_plan *plan, uint32_t worker, sk_arena *arena);

/*
 * After losing workers, which `usable` marks false (one flag for each worker of the cluster). Gives each of
 * their tasks whose output is still needed a new id, no report and a worker that holds the same splits, and
 * raises the version. `released` has a flag for each stage. Returns false, having changed nothing, if that is
 * not enough to finish with the right answer: the query must then start again from a new plan.
 */
bool sk_plan_recover(sk_plan *plan, const bool *usable, const bool *released);

/* The plan as the interface describes it, with what has been measured so far if `analyze`. A new reference.
 */
json_t *sk_plan_explain(const sk_plan *plan, bool analyze);
/* Renderings of that object: a line for each fragment, or a Graphviz graph. */
void sk_explain_text(const json_t *explained, sk_buffer *text);
void sk_explain_dot(const json_t *explained, sk_buffer *text);

/* Reads a layout file's text: a cluster for planning with no workers running. */
sk_cluster *sk_layout_parse(sk_arena *arena, const char *text, size_t size, sk_error *error);

#endif
