#include "coordinator/scheduler/run/recovery.h"

#include "coordinator/scheduler/run/attempts.h"

#include <string.h>

enum {
    MOST_EXPLAINED_FAILURES = 16
};

/* ---- Losses ---- */

/* Returns whether the batch has any more use for the worker. */
static bool lose_batch(sk_run *run, sk_batch *batch, uint32_t worker) {
    const sk_stage_run *stage = sk_batch_stage(batch);
    sk_attempt *attempt = batch->copy && batch->copy->worker == worker ? batch->copy : batch->attempt;
    if (!attempt || attempt->worker != worker || batch->state == SK_BATCH_GONE)
        return batch->state == SK_BATCH_QUEUED && batch->task->home == worker;
    /* A table's files stay where they were written, and a finished batch of the result has sent its rows. */
    if (stage->planned->kind == SK_OUTPUT_FILE || (attempt->running && !sk_attempt_drop(run, attempt)))
        sk_run_fail(run, &run->loss);
    else if (batch->state == SK_BATCH_DONE && stage == sk_run_result(run))
        return false;
    else if (batch->state == SK_BATCH_DONE)
        sk_batch_forget_output(run, batch);
    return true;
}

void sk_run_lose_worker(sk_run *run, uint32_t worker, const char *cause) {
    sk_run_worker *lost = &run->workers.items[worker];
    const sk_stage_run *result = sk_run_result(run);
    if (!lost->member.up)
        return;
    lost->member.up = false;
    if (result && sk_stage_is_complete(result))
        return;
    lost->loss = sk_arena_format(run->arena, "worker %s was lost (%s)", lost->member.name, cause);
    sk_fail_as(&run->loss, SK_ERROR_LOST, SK_STATE_CONNECTION, "%s", lost->loss);
    run->changed = true;
    run->upsets++;
    run->loss_is_news |= !result;
    SK_EACH (stage, run->stages) {
        (*stage)->dirty = true;
        SK_EACH (batch, (*stage)->batches)
            run->loss_is_news |= lose_batch(run, *batch, worker);
    }
}

/* The worker still talks to the coordinator, but not to its peers: it is lost to this query alone. */
static bool shun(sk_run *run, const char *name, const sk_error *cause) {
    for (uint32_t worker = 0; name && worker < run->workers.count; worker++) {
        const sk_run_member *member = &run->workers.items[worker].member;
        if (!member->up || strcmp(member->name, name) != 0)
            continue;
        sk_run_send(run, worker, (sk_message){.kind = SK_MESSAGE_END_QUERY});
        SK_PUSH(run->arena, run->status.unreachable, member->name);
        sk_run_lose_worker(run, worker, cause->message);
        return true;
    }
    return false;
}

void sk_run_take_failure(sk_run *run, sk_attempt *attempt, const sk_error *error, const char *peer) {
    sk_batch *batch = attempt->batch;
    sk_error vague;
    if (error->kind == SK_ERROR_NONE) {
        sk_fail(&vague, SK_STATE_INTERNAL, "a task failed on worker %s, which gave no reason",
                run->workers.items[attempt->worker].member.name);
        error = &vague;
    }
    /* What has gone away since the attempt was sent explains the failure, and it need only wait for its
     * inputs. */
    bool explained = attempt->upsets != run->upsets && ++batch->failures <= MOST_EXPLAINED_FAILURES;
    /* A second copy is only ever a help, but a broken invariant is never passed over. */
    bool spare = attempt == batch->copy && strcmp(error->sqlstate, SK_STATE_INTERNAL) != 0;
    if (!sk_attempt_drop(run, attempt) || (error->kind != SK_ERROR_LOST && !spare)) {
        sk_run_fail(run, error);
        return;
    }
    /* The worker has freed all of it, so its id may be used again. */
    batch->home_id_spent &= attempt->id != batch->home_id;
    if (explained || batch->attempt)
        return;
    if (!batch->retried) {
        batch->retried = true;
        sk_run_note_retry(run, "sending task %u again: %s", attempt->id, error->message);
    } else if (!shun(run, peer, error)) {
        sk_run_fail(run, error);
    }
}

/* ---- What is needed ---- */

typedef struct {
    sk_numbers tasks;
    sk_numbers ctes;
    sk_numbers exchanges;
} released;

static void release_stage(sk_run *run, sk_stage_run *stage, released *by_worker) {
    SK_EACH (each, stage->batches) {
        sk_batch *batch = *each;
        while (batch->state == SK_BATCH_RUNNING)
            sk_attempt_withdraw(run, batch->attempt);
        if (batch->state == SK_BATCH_DONE)
            SK_PUSH(run->scratch, by_worker[batch->attempt->worker].tasks, batch->attempt->id);
        sk_batch_forget_output(run, batch);
    }
    for (size_t worker = 0; worker < run->workers.count; worker++) {
        /* A worker with sources and no sink has an entry too. */
        if (stage->planned->kind == SK_OUTPUT_CTE && run->workers.items[worker].manifest_version > 0)
            SK_PUSH(run->scratch, by_worker[worker].ctes, stage->planned->cte);
        if (stage->prefetchers && stage->prefetchers[worker])
            SK_PUSH(run->scratch, by_worker[worker].exchanges, stage->planned->id);
    }
    sk_arena_destroy(stage->arena);
    stage->arena = NULL;
    stage->prefetchers = NULL;
}

/*
 * A batch may run again if it will write the rows that it wrote before, or if nothing has yet depended on
 * which rows those were.
 */
static void revive_stage(sk_run *run, sk_stage_run *stage) {
    if (stage->sliced || (!stage->planned->repeatable && (stage->read || stage->measured))) {
        sk_run_fail(run, &run->loss);
        return;
    }
    SK_EACH (batch, stage->batches)
        if ((*batch)->state == SK_BATCH_GONE)
            sk_batch_requeue(run, *batch);
}

static void need_inputs(sk_run *run, const sk_stage *reader) {
    SK_EACH (input, reader->inputs)
        if ((*input)->id < run->stages.count)
            sk_run_stage(run, *input)->needed = true;
}

void sk_run_review(sk_run *run) {
    SK_EACH (stage, run->stages)
        (*stage)->needed = *stage == sk_run_result(run);
    sk_stages held = sk_plan_held(run->plan);
    SK_EACH (stage, held)
        need_inputs(run, *stage);
    released *by_worker = SK_NEW_ARRAY(run->scratch, released, run->workers.count);
    for (size_t id = run->stages.count; id-- > 0;) {
        sk_stage_run *stage = run->stages.items[id];
        if (!stage->needed && stage->counts[SK_BATCH_GONE] < stage->batches.count)
            release_stage(run, stage, by_worker);
        if (stage->needed && stage->counts[SK_BATCH_GONE] > 0)
            revive_stage(run, stage);
        if (stage->needed && !sk_stage_is_complete(stage))
            need_inputs(run, stage->planned);
    }
    for (uint32_t worker = 0; worker < run->workers.count; worker++) {
        const released *list = &by_worker[worker];
        if (list->tasks.count + list->ctes.count + list->exchanges.count > 0)
            sk_run_send(run, worker,
                        (sk_message){.kind = SK_MESSAGE_RELEASE,
                                     .release = {list->tasks, list->ctes, list->exchanges}});
    }
}
