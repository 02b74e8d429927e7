/* The statements that change the catalog without a query: DROP, TRUNCATE, COMMENT, CREATE SCHEMA and CREATE
 * INDEX. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/write/dependents.h"
#include "coordinator/write/objects.h"
#include "coordinator/write/tables.h"

static sk_progress guard_truncated(sk_write_run *run, sk_error *error) {
    sk_progress progress = SK_DONE;
    for (size_t i = 0; run->syntax->kind == SK_WRITE_TRUNCATE && i < run->syntax->targets.count; i++) {
        const sk_table_version *table =
            sk_find_written_table(&run->edit, run->syntax->targets.items[i], error);
        progress = table != NULL ? sk_guard_table(run, table->id, error) : SK_FAILED;
        if (progress != SK_DONE || run->stale)
            break;
    }
    return progress;
}

static bool truncate_tables(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) {
    SK_EACH (name, syntax->targets) {
        const sk_table_version *table = sk_find_written_table(edit, *name, error);
        if (table == NULL)
            return false;
        sk_truncate_table(edit, table);
    }
    return true;
}

static sk_progress apply(sk_write_run *run, sk_error *error) {
    static bool (*const EDITS[])(sk_edit * edit, const sk_write_syntax *syntax, sk_error *error) = {
        [SK_WRITE_TRUNCATE] = truncate_tables,     [SK_WRITE_CREATE_SCHEMA] = sk_create_schema,
        [SK_WRITE_CREATE_INDEX] = sk_create_index, [SK_WRITE_DROP] = sk_drop,
        [SK_WRITE_COMMENT] = sk_comment,
    };
    return sk_done_if(EDITS[run->syntax->kind](&run->edit, run->syntax, error));
}

static sk_write_step *const STEPS[] = {guard_truncated, apply, NULL};

const sk_write_plan sk_catalog_plan = {STEPS};
