/* INSERT. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/write/insert_query.h"

static const char *source_query(sk_write_run *run, const sk_cluster **snapshot, sk_error *error) {
    *snapshot = NULL;
    if (sk_insert_lists_values(run->syntax))
        return sk_values_query(run->arena, run->syntax, &run->design, error);
    return sk_select_with_casts(run->arena, run->syntax, &run->design)
               ?: sk_source_query(run, snapshot, error);
}

static const char *compose(sk_write_run *run, const sk_cluster **snapshot, sk_error *error) {
    *snapshot = NULL;
    return sk_find_target(run, error) == SK_DONE ? source_query(run, snapshot, error) : NULL;
}

sk_progress sk_bind_inserted_rows(sk_write_run *run, sk_error *error) {
    if (!sk_insert_lists_values(run->syntax) && !sk_select_with_casts(run->arena, run->syntax, &run->design))
        return sk_bind_source(run, error);
    const sk_cluster *snapshot;
    const char *sql = source_query(run, &snapshot, error);
    if (sql != NULL)
        sk_bind_query(run, sql, snapshot);
    return sk_done_if(sql != NULL);
}

sk_progress sk_arrange_inserted_rows(sk_write_run *run, sk_error *error) {
    if (sk_insert_lists_values(run->syntax))
        return SK_DONE;
    const sk_cluster *snapshot;
    const char *source = source_query(run, &snapshot, error);
    sk_numbers targets;
    if (!sk_check_storable(run, error) ||
        !sk_insert_targets(run->arena, run->syntax, &run->design, sk_bound_statement(run)->columns, &targets,
                           error))
        return SK_FAILED;
    const char *arranged = sk_arrange_columns(run->arena, &run->design, targets, source);
    if (arranged != source)
        sk_bind_query(run, arranged, snapshot);
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {
    sk_find_target,           sk_bind_inserted_rows, sk_await_binding,
    sk_arrange_inserted_rows, sk_await_binding,      sk_write_to_table,
    sk_await_query,           sk_add_to_table,       NULL,
};

const sk_write_plan sk_insert_plan = {STEPS, compose};
