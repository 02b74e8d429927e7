/* REBALANCE. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/statement/change.h"
#include "coordinator/storage/copies.h"

static sk_progress rebalance(sk_write_run *run, sk_error *error) {
    sk_session *session = run->session;
    if (session->current.change == NULL)
        sk_copies_rebalance(session->backend->copies, sk_pending_finish,
                            sk_pending_begin_detachable(session));
    return sk_pending_await(session, error);
}

static sk_write_step *const STEPS[] = {rebalance, NULL};

const sk_write_plan sk_rebalance_plan = {STEPS, .unrepeatable = true};
