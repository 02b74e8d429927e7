#include "coordinator/session/identity.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/roles/role.h"

bool sk_session_is_administrator(const sk_session *session) {
    const sk_cluster *snapshot = sk_catalog_snapshot(session->backend->catalog);
    bool administrator = sk_role_is_administrator(sk_snapshot_state(snapshot), session->variables.role);
    sk_snapshot_release(snapshot);
    return administrator;
}

bool sk_session_require_administrator(const sk_session *session, const char *action, sk_error *error) {
    return sk_session_is_administrator(session) ||
           sk_fail(error, SK_STATE_FORBIDDEN, "must be an administrator to %s", action);
}
