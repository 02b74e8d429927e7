/* VACUUM: merges small files now. Each table is a transaction of its own, which gives way to any other. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/catalog/model/merge.h"
#include "coordinator/statement/change.h"
#include "coordinator/statement/isolation.h"
#include "coordinator/storage/storage.h"

#include <string.h>

enum {
    FILES_WORTH_MERGING = 2
};

typedef SK_LIST(const sk_table_version *) table_list;

static sk_progress list_tables(sk_write_run *run, sk_error *error) {
    table_list *tables = run->own = SK_NEW(run->arena, table_list);
    if (sk_session_has_changes(run->session) ||
        (run->session->status != SK_IDLE && sk_variables_transactional(&run->session->variables)))
        return sk_done_if(sk_fail(error, "25001", "VACUUM cannot run inside a transaction block"));
    SK_EACH (name, run->syntax->targets) {
        const sk_table_version *table = sk_find_written_table(&run->edit, *name, error);
        if (table == NULL)
            return SK_FAILED;
        SK_PUSH(run->arena, *tables, table);
    }
    SK_MAP_EACH(sk_table_version, table, run->edit.state->tables)
    if (run->syntax->targets.count == 0 && strcmp(table->definition->source, SK_SOURCE_WRITTEN) == 0)
        SK_PUSH(run->arena, *tables, table);
    return SK_DONE;
}

static sk_progress merge_tables(sk_write_run *run, sk_error *error) {
    table_list *tables = run->own;
    sk_session *session = run->session;
    for (; tables->count > 0; tables->items++, tables->count--) {
        const sk_table_version *table = tables->items[0];
        if (session->current.change == NULL)
            sk_storage_merge(session->backend->storage, table->id,
                             (sk_merge_rule){run->syntax->full ? 0 : FILES_WORTH_MERGING}, sk_pending_finish,
                             sk_pending_begin_detachable(session));
        sk_progress progress = sk_pending_await(session, error);
        if (progress == SK_FAILED && (strcmp(error->sqlstate, SK_STATE_GUARDED) == 0 ||
                                      strcmp(error->sqlstate, SK_STATE_SERIALIZATION) == 0))
            sk_edit_notice(&run->edit, "skipping \"%s\": %s", table->definition->name, error->message);
        else if (progress != SK_DONE)
            return progress;
    }
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {list_tables, merge_tables, sk_list_analyzed, sk_analyze_tables, NULL};

const sk_write_plan sk_vacuum_plan = {STEPS, .unrepeatable = true};
