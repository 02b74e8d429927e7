/* CREATE VIEW and CREATE MACRO. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/write/objects.h"

static sk_progress bind_definition(sk_write_run *run, sk_error *error) {
    const sk_write_syntax *syntax = run->syntax;
    sk_entry *place = run->own = SK_NEW(run->arena, sk_entry);
    if (!sk_place_entry(&run->edit, syntax, place, &run->finished, error))
        return SK_FAILED;
    if (run->finished)
        return SK_DONE;
    run->session->has_temporary |= sk_is_temporary_schema(place->schema);
    bool view = syntax->kind == SK_WRITE_CREATE_VIEW;
    sk_start_binding(run, (sk_job_request){view ? SK_JOB_BIND : SK_JOB_RESOLVE, .for_view = true,
                                           .sql = sk_definition_query(run->arena, syntax)});
    run->located = view;
    return SK_DONE;
}

static bool check_view(const sk_write_run *run, sk_error *error) {
    const sk_statement *statement = sk_bound_statement(run);
    if (statement->dynamic)
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "a view must be one SELECT whose columns do not depend on the data");
    /* System tables are filled in only for a statement that names them itself. */
    if (statement->local)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "a view cannot read system tables");
    return run->syntax->columns.count <= statement->columns.count ||
           sk_fail(error, SK_STATE_SYNTAX, "%zu columns are named, but the query gives %zu",
                   run->syntax->columns.count, statement->columns.count);
}

static sk_progress save(sk_write_run *run, sk_error *error) {
    const sk_write_syntax *syntax = run->syntax;
    const sk_qualified *query = &sk_job_result_of(run->job)->qualified;
    run->finished = syntax->kind == SK_WRITE_CREATE_VIEW;
    if ((run->finished && !check_view(run, error)) ||
        !sk_create_view_or_macro(&run->edit, syntax, run->own, query->sql, query->reads, error))
        return SK_FAILED;
    if (!run->finished)
        sk_start_binding(run, (sk_job_request){SK_JOB_CHECK_MACRO, .name = syntax->target.name,
                                               .sql = sk_macro_definition(run->arena, syntax, query->sql)});
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {bind_definition, sk_await_binding, save, sk_await_binding, NULL};

const sk_write_plan sk_define_plan = {STEPS};
