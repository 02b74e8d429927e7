/*
 * The planner: a bound statement and a cluster in, fragments and tasks out. It has no sockets, threads or
 * clocks.
 *
 * A plan is a DAG of stages. A stage is one output (an exchange, a CTE or the result) and the fragments that
 * feed it: several, where a UNION ALL was untwisted. A fragment's work is a set of pieces, which its tasks
 * deal out to workers. That is only the first placement: the scheduler may run any batch of a task's pieces
 * on any worker that can read them, and writes nothing into the plan. When it has finished a stage, it says
 * what was measured and has the rest planned again.
 */
#ifndef SKEIN_PLANNER_H
#define SKEIN_PLANNER_H

#include "skein/binder.h"
#include "skein/task.h"

#include <jansson.h>

typedef struct sk_plan sk_plan;
typedef struct sk_stage sk_stage;

typedef struct sk_fragment sk_fragment;
typedef SK_LIST(sk_stage *) sk_stages;
typedef SK_LIST(const sk_fragment *) sk_fragments;

/* How a fragment reads another stage. */
typedef struct {
    const sk_stage *stage;
    enum {
        SK_INPUT_ALL,
        SK_INPUT_PARTITIONS, /* those of the batch */
        SK_INPUT_HOME,       /* what the tasks with the reader's own home wrote */
    } read;
} sk_stage_input;

/* The share [from, to) of one partition of one input, with all of its writers' rows laid end to end. */
typedef struct {
    uint32_t input; /* index of sk_fragment.inputs */
    uint32_t partition;
    double from;
    double to;
} sk_portion;

typedef struct {
    const sk_fragment *fragment;
    uint32_t home;        /* where it is first placed, as an index of sk_cluster.workers */
    uint32_t pieces;      /* its splits, or its partitions or ranges; or one, if it cannot be divided */
    uint32_t most_splits; /* that it reads of any scan that its pieces divide; 0 if there is no such scan */
    sk_numbers splits;    /* the planner's own */
    sk_numbers partitions;
    SK_LIST(sk_portion) portions; /* where it reads only part of one of those partitions */
} sk_planned_task;

/* The pieces [first, end) of a task. */
typedef struct {
    const sk_planned_task *task;
    uint32_t first;
    uint32_t end;
} sk_pieces;

struct sk_fragment {
    uint32_t id;
    const sk_stage *stage;
    SK_LIST(sk_stage_input) inputs;
    SK_LIST(sk_planned_task) tasks; /* by rising home; at least one */
    bool reads_files;               /* it scans something that not just any worker can read */
    /* Expected nanoseconds: of what is divided between its batches, and of what each batch does again. */
    double divided_work;
    double repeated_work;
    double output_bytes;
    struct sk_fragment_plan *plan; /* the planner's own */
};

struct sk_stage {
    uint32_t id;
    sk_output_kind kind;
    uint32_t cte; /* the CTE's id, if the kind is SK_OUTPUT_CTE */
    uint32_t partitions;
    bool ordered; /* result: its rows must reach the client in the order of its tasks and their pieces */
    uint64_t
        limit; /* result: if not 0, any so many of its rows are the answer, and the tasks may give more */
    bool repeatable; /* pieces that run again on the same inputs put the same rows in each partition */
    sk_stages inputs;
    SK_LIST(sk_fragment *) fragments;
    struct sk_stage_plan *plan; /* the planner's own */
};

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

/* The committed stages, each after its inputs. A stage's id is its index, and the list only grows. */
sk_stages sk_plan_stages(const sk_plan *plan);
/* The stages that are held back. They and their ids last only until the plan advances. */
sk_stages sk_plan_held(const sk_plan *plan);
/* The last stage, or NULL until it is committed. */
const sk_stage *sk_plan_result(const sk_plan *plan);
/* What the catalog has to say about the columns that the query reads, each thing once. */
sk_texts sk_plan_notices(const sk_plan *plan);
/* A measure of the time that planning again, or making one stage's messages, may take. */
size_t sk_plan_size(const sk_plan *plan);

/* ---- Pieces ---- */

/* Its share of its task's work, in a unit of the fragment's own. */
double sk_piece_weight(const sk_planned_task *task, uint32_t piece);
sk_numbers sk_pieces_partitions(sk_pieces pieces);
/* How many splits they read, those of tables that are read whole included. */
size_t sk_pieces_count_splits(sk_pieces pieces, sk_arena *scratch);
/* Whether one of the cluster's workers holds all that they scan. */
bool sk_pieces_readable_by(sk_pieces pieces, uint32_t worker, sk_arena *scratch);
/* A list outside of which no worker of the cluster can read them, or NULL. */
const sk_numbers *sk_pieces_holders(sk_pieces pieces);
/* Whether a worker of a newer picture of the cluster holds, unchanged, every split that the plan scans. */
bool sk_plan_readable_by(const sk_plan *plan, const sk_cluster *newer, uint32_t worker);

/*
 * The message that runs them, but for its id, its CTE counts and the producers of its inputs. For each of its
 * relations, `inputs` gets the index among the fragment's inputs, or UINT32_MAX for a scan.
 */
sk_task *sk_plan_task(sk_plan *plan, sk_pieces pieces, sk_numbers *inputs, sk_arena *arena);

/* ---- CTE counts: one function makes them, for the first placement and for any later one ---- */

bool sk_fragment_uses_cte(const sk_fragment *fragment);
/* The sinks and sources of a worker on which these fragments, and no others, have work. */
sk_manifest sk_count_ctes(sk_fragments present, sk_arena *arena);
sk_cte_counts sk_manifest_counts(const sk_manifest *manifest, uint32_t cte);

/* ---- Measurements ---- */

/* Checks a report of some of a stage's pieces, and takes its sketches. Fails on one that is malformed. */
bool sk_plan_accept(sk_plan *plan, const sk_stage *stage, const sk_task_report *report) SK_CHECKED;

typedef struct {
    uint32_t home;
    const sk_task_report *report;
} sk_measurement;
typedef SK_LIST(sk_measurement) sk_measurements;

/* Once for each stage, with accepted reports that cover each of its pieces once. */
void sk_plan_finish(sk_plan *plan, const sk_stage *stage, sk_measurements measurements);
/* Plans what was held back again, from all that is now measured. It may commit stages. */
bool sk_plan_advance(sk_plan *plan, sk_error *error) SK_CHECKED;

/* ---- Explaining ---- */

/* All that one worker has done, or is to do, for one committed fragment. */
typedef struct {
    const sk_fragment *fragment;
    uint32_t worker; /* past the cluster's workers if it joined later */
    const char *name;
    size_t splits;
    uint32_t batches;
    uint32_t batches_done;
    uint32_t moved;  /* batches whose home is another worker */
    uint32_t copies; /* batches of which this was the second copy */
    bool begun;
    bool finished;
    sk_texts profiles;    /* of each batch that has one */
    sk_task_report total; /* so far, and without its lists */
    uint64_t started;     /* microseconds after the query began */
    uint64_t ended;
} sk_task_progress;
typedef SK_LIST(sk_task_progress) sk_progress_list;

/* The plan as the interface describes it, with its first placement. A new reference. */
json_t *sk_plan_explain(const sk_plan *plan);
/* The same with what has been measured, and `progress`, by rising fragment, in place of that placement. */
json_t *sk_plan_analyze(const sk_plan *plan, sk_progress_list progress);
/* Renderings of that object: a line for each fragment, or a Graphviz graph. */
void sk_explain_text(const json_t *explained, sk_buffer *text);
void sk_explain_dot(const json_t *explained, sk_buffer *text);

/* Reads a layout file's text: a cluster for planning with no workers running. */
sk_cluster *sk_layout_parse(sk_arena *arena, const char *text, size_t size, sk_error *error);

#endif
