/* Plans a query on a layout, and plays the workers' part for an adaptive plan. */
#ifndef SKEIN_TESTS_PLANNING_H
#define SKEIN_TESTS_PLANNING_H

#include "skein/planner.h"

/* cmocka group fixtures: they keep one binder for all tests. */
int planning_setup(void **state);
int planning_teardown(void **state);

/* Frees the last plan and its arena. */
sk_cluster *use_layout(const char *json);
/* `settings` is like "partitions=1 cte_mode=exchange". Small inputs are spread unless it says otherwise. */
sk_plan *try_plan(const char *sql, const char *settings, bool explain_only, sk_error *error);
sk_plan *plan_query(const char *sql, const char *settings);
sk_plan *start_query(const char *sql, const char *settings);
sk_arena *planning_arena(void);

/* One line for each fragment: "workers: scans -> output", such as "w0 w1: t -> hash". */
const char *outline(const sk_plan *plan);

const sk_statement *bind_query(const char *sql);
sk_settings read_settings(const char *text);

/* The message for all of a task of the stage's first fragment. */
const sk_task *message_for(sk_plan *plan, const sk_stage *stage, size_t task);
/* A report of `rows` rows, spread evenly over the stage's partitions, with no sketches. */
sk_task_report report_for(sk_plan *plan, const sk_stage *stage, uint64_t rows);
/* Gives the plan such a report for each task of the stage, and advances it. */
void finish_stage(sk_plan *plan, size_t stage, uint64_t rows_per_task);

#endif
