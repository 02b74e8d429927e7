/* CREATE TABLE. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/write/sql.h"
#include "coordinator/write/tables.h"

static sk_progress find_place(sk_write_run *run, sk_error *error) {
    sk_entry *place = run->own = SK_NEW(run->arena, sk_entry);
    if (!sk_place_entry(&run->edit, run->syntax, place, &run->finished, error))
        return SK_FAILED;
    run->session->has_temporary |= sk_is_temporary_schema(place->schema);
    return place->table != NULL && !run->finished ? sk_guard_table(run, place->table->id, error) : SK_DONE;
}

sk_progress sk_bind_new_columns(sk_write_run *run, sk_error *error) {
    const sk_write_syntax *syntax = run->syntax;
    if (syntax->query.text != NULL)
        return sk_bind_source(run, error);
    sk_bind_query(run,
                  syntax->like.name != NULL ? sk_table_query(run->arena, syntax->like, (sk_texts){0})
                                            : sk_types_query(run->arena, syntax),
                  NULL);
    return SK_DONE;
}

/* The query is bound already, so it goes on reading the table that this one replaces. */
static sk_progress create(sk_write_run *run, sk_error *error) {
    const sk_write_syntax *syntax = run->syntax;
    run->edit.keeps_lengths = run->session->variables.postgres;
    if (!sk_check_storable(run, error) ||
        !sk_design_new_table(&run->edit, syntax, run->own, sk_bound_statement(run)->columns, &run->design,
                             error))
        return SK_FAILED;
    run->table = sk_create_table(&run->edit, &run->design);
    run->finished = syntax->query.text == NULL || syntax->no_data;
    if (syntax->query.text != NULL)
        run->portal->command.tag = syntax->no_data ? "CREATE TABLE AS" : "SELECT";
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {
    find_place,        sk_bind_new_columns, sk_await_binding, create,
    sk_write_to_table, sk_await_query,      sk_add_to_table,  NULL,
};

const sk_write_plan sk_create_table_plan = {STEPS, sk_source_query};
