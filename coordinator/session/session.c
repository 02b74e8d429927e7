#include "coordinator/session/session.h"

#include "coordinator/catalog/catalog.h"

#include <event2/buffer.h>
#include <event2/event.h>

void sk_session_set_deadline(sk_session *session, uint64_t milliseconds) {
    struct timeval delay = {(time_t)(milliseconds / 1000), (suseconds_t)(milliseconds % 1000 * 1000)};
    evtimer_add(session->deadline, &delay);
}

const sk_resource_group *sk_session_group(sk_session *session) {
    const sk_cluster *snapshot = sk_catalog_snapshot(session->backend->catalog);
    if (session->group.name[0] == '\0' || session->group_version != snapshot->version)
        session->group = sk_resource_group_of(sk_snapshot_state(snapshot), session->variables.login_role);
    session->group_version = snapshot->version;
    sk_snapshot_release(snapshot);
    return &session->group;
}

bool sk_session_has_group_timeout(const sk_session *session) {
    int64_t limit = session->group.timeout_milliseconds;
    uint64_t own = session->variables.timeout_milliseconds;
    return limit > 0 && (own == 0 || (uint64_t)limit < own);
}

void sk_session_begin_statement(sk_session *session) {
    const sk_resource_group *group = sk_session_group(session);
    if (sk_session_has_group_timeout(session)) {
        sk_session_set_deadline(session, (uint64_t)group->timeout_milliseconds);
    } else if (session->variables.timeout_milliseconds > 0) {
        sk_session_set_deadline(session, session->variables.timeout_milliseconds);
    } else {
        evtimer_del(session->deadline);
    }
}

void sk_session_wake(sk_session *session) {
    event_active(session->wakeup, 0, 0);
}

bool sk_session_has_room(const sk_session *session) {
    return evbuffer_get_length(session->out) < SK_OUTPUT_LIMIT;
}

void sk_session_notice(sk_session *session, const char *severity, const char *sqlstate, const char *message) {
    sk_error notice;
    sk_fail(&notice, sqlstate, "%s", message);
    sk_send_report(session->out, severity, &notice);
}
