/* Transactions, savepoints and SET. Settings and cursors are all that a transaction holds. */
#include "coordinator/statement/portal.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SAVEPOINTS = 10000
};

typedef struct sk_savepoint {
    SLIST_ENTRY(sk_savepoint) link;
    char name[SK_VARIABLE_SIZE]; /* cut short as in PostgreSQL; empty for the start of the transaction */
    size_t depth;
    sk_variables variables;
    sk_variables lasting;
    uint64_t writes;
} savepoint;

static void push(sk_session *session, const char *name) {
    savepoint *point = sk_allocate(sizeof *point);
    memcpy(point->name, name, strnlen(name, sizeof point->name - 1));
    point->depth = SLIST_EMPTY(&session->savepoints) ? 0 : SLIST_FIRST(&session->savepoints)->depth + 1;
    point->variables = session->variables;
    point->lasting = session->lasting;
    point->writes = session->writes;
    SLIST_INSERT_HEAD(&session->savepoints, point, link);
}

static void pop_until(sk_session *session, const savepoint *kept) {
    for (savepoint *point; (point = SLIST_FIRST(&session->savepoints)) != kept; free(point)) {
        SLIST_REMOVE_HEAD(&session->savepoints, link);
    }
}

void sk_savepoints_clear(sk_session *session) {
    pop_until(session, NULL);
}

static savepoint *find(sk_session *session, const char *name, sk_error *error) {
    savepoint *point = SLIST_FIRST(&session->savepoints);
    while (point != NULL && strncmp(point->name, name, sizeof point->name - 1) != 0) {
        point = SLIST_NEXT(point, link);
    }
    if (point == NULL) {
        sk_fail(error, session->status == SK_IDLE ? "25P01" : "3B001", "savepoint \"%s\" does not exist",
                name);
    }
    return point;
}

static void return_to(sk_session *session, savepoint *point) {
    if (session->writes != point->writes) {
        sk_session_notice(
            session, "WARNING", "01000",
            "ROLLBACK did not undo the changes to tables and views: each CREATE, INSERT and DROP "
            "takes effect for good when it completes");
    }
    point->writes = session->writes;
    session->variables = point->variables;
    session->lasting = point->lasting;
    pop_until(session, point);
}

static sk_progress end_transaction(sk_session *session, sk_portal_ending ending) {
    if (session->status == SK_IDLE) {
        sk_session_notice(session, "WARNING", "25P01", "there is no transaction in progress");
    }
    session->status = SK_IDLE;
    session->variables = session->lasting;
    sk_savepoints_clear(session);
    sk_portals_end(session, ending);
    return SK_DONE;
}

sk_progress sk_run_begin(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status != SK_IDLE) {
        sk_session_notice(session, "WARNING", "25001", "there is already a transaction in progress");
        return SK_DONE;
    }
    session->status = SK_IN_TRANSACTION;
    push(session, "");
    const char *read_only = portal->command.value;
    return sk_done_if(read_only == NULL ||
                      sk_variables_set(&session->variables, "transaction_read_only", read_only, error));
}

sk_progress sk_run_rollback(sk_portal *portal, sk_error *error) {
    savepoint *start = find(portal->session, "", error);
    if (start != NULL) {
        return_to(portal->session, start);
    }
    portal->command.tag = "ROLLBACK";
    return end_transaction(portal->session, SK_CLOSE_AT_ROLLBACK);
}

sk_progress sk_run_commit(sk_portal *portal, sk_error *error) {
    return portal->session->status == SK_IN_FAILED_TRANSACTION
               ? sk_run_rollback(portal, error)
               : end_transaction(portal->session, SK_CLOSE_AT_COMMIT);
}

sk_progress sk_run_savepoint(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status == SK_IDLE) {
        return sk_done_if(sk_fail(error, "25P01", "SAVEPOINT can only be used in a transaction"));
    }
    if (SLIST_FIRST(&session->savepoints)->depth >= MOST_SAVEPOINTS) {
        return sk_done_if(
            sk_fail(error, SK_STATE_LIMIT, "a transaction can have at most %d savepoints", MOST_SAVEPOINTS));
    }
    push(session, portal->command.name);
    return SK_DONE;
}

sk_progress sk_run_release(sk_portal *portal, sk_error *error) {
    savepoint *point = find(portal->session, portal->command.name, error);
    if (point != NULL) {
        pop_until(portal->session, SLIST_NEXT(point, link));
    }
    return sk_done_if(point != NULL);
}

sk_progress sk_run_rollback_to(sk_portal *portal, sk_error *error) {
    savepoint *point = find(portal->session, portal->command.name, error);
    if (point != NULL) {
        return_to(portal->session, point);
        portal->session->status = SK_IN_TRANSACTION;
    }
    return sk_done_if(point != NULL);
}

sk_progress sk_run_discard(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status != SK_IDLE) {
        return sk_done_if(sk_fail(error, "25001", "DISCARD ALL cannot run inside a transaction"));
    }
    session->variables = session->lasting = session->defaults;
    sk_prepared_close(session, NULL);
    sk_portals_end(session, SK_CLOSE_ALL);
    return SK_DONE;
}

static bool assign(const sk_portal *portal, sk_variables *variables, sk_error *error) {
    const sk_command *command = &portal->command;
    if (command->name == NULL) {
        *variables = portal->session->defaults;
        return true;
    }
    return command->value == NULL
               ? sk_variables_reset(variables, &portal->session->defaults, command->name, error)
               : sk_variables_set(variables, command->name, command->value, error);
}

sk_progress sk_run_set(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    sk_variables changed = session->variables;
    sk_progress progress =
        assign(portal, &changed, error) ? sk_session_check_zone(session, &changed, error) : SK_FAILED;
    if (progress != SK_DONE) {
        return progress;
    }
    if (portal->command.local && session->status == SK_IDLE) {
        sk_session_notice(session, "WARNING", "25P01", "outside a transaction, this setting has no effect");
        return SK_DONE;
    }
    session->variables = changed;
    return sk_done_if(portal->command.local || assign(portal, &session->lasting, error));
}
