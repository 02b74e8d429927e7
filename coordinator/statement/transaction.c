/* Transactions and savepoints. Settings and cursors are all that a transaction holds. */
#include "coordinator/statement/transaction.h"

#include "coordinator/statement/kinds.h"
#include "coordinator/statement/set.h"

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

static sk_progress run_begin(sk_portal *portal, sk_error *error) {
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

static sk_progress run_rollback(sk_portal *portal, sk_error *error) {
    savepoint *start = find(portal->session, "", error);
    if (start != NULL) {
        return_to(portal->session, start);
    }
    portal->command.tag = "ROLLBACK";
    return end_transaction(portal->session, SK_CLOSE_AT_ROLLBACK);
}

static sk_progress run_commit(sk_portal *portal, sk_error *error) {
    return portal->session->status == SK_IN_FAILED_TRANSACTION
               ? run_rollback(portal, error)
               : end_transaction(portal->session, SK_CLOSE_AT_COMMIT);
}

static sk_progress run_savepoint(sk_portal *portal, sk_error *error) {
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

static sk_progress run_release(sk_portal *portal, sk_error *error) {
    savepoint *point = find(portal->session, portal->command.name, error);
    if (point != NULL) {
        pop_until(portal->session, SLIST_NEXT(point, link));
    }
    return sk_done_if(point != NULL);
}

static sk_progress run_rollback_to(sk_portal *portal, sk_error *error) {
    savepoint *point = find(portal->session, portal->command.name, error);
    if (point != NULL) {
        return_to(portal->session, point);
        portal->session->status = SK_IN_TRANSACTION;
    }
    return sk_done_if(point != NULL);
}

static bool parse_modes(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    for (; !sk_at_end(tokens); sk_accept(tokens, ",")) {
        if (sk_accept(tokens, "read only")) {
            parser->command->value = "on";
        } else if (sk_accept(tokens, "read write")) {
            parser->command->value = "off";
        } else if (!SK_ACCEPT_ANY(tokens, "deferrable", "not deferrable") &&
                   !(sk_accept(tokens, "isolation level") &&
                     SK_ACCEPT_ANY(tokens, "serializable", "repeatable read", "read committed",
                                   "read uncommitted"))) {
            return sk_parse_fail(parser);
        }
    }
    return true;
}

static bool parse_set_modes(sk_parser *parser, const char *variable, bool local) {
    sk_command *command = parser->command;
    command->name = variable;
    command->local = local;
    bool ok = parse_modes(parser);
    command->run = command->value == NULL ? NULL : sk_run_set;
    return ok;
}

static bool parse_set_transaction(sk_parser *parser) {
    return parse_set_modes(parser, "transaction_read_only", true);
}

static bool parse_set_characteristics(sk_parser *parser) {
    return parse_set_modes(parser, "default_transaction_read_only", false);
}

static bool parse_begin(sk_parser *parser) {
    SK_ACCEPT_ANY(&parser->tokens, "work", "transaction");
    return parse_modes(parser);
}

static bool parse_end(sk_parser *parser) {
    SK_ACCEPT_ANY(&parser->tokens, "work", "transaction");
    if (parser->command->run == run_rollback && SK_ACCEPT_ANY(&parser->tokens, "to savepoint", "to")) {
        parser->command->run = run_rollback_to;
        return sk_parse_name(parser);
    }
    sk_accept(&parser->tokens, "and no chain");
    return true;
}

const sk_syntax sk_transaction_syntax[] = {
    {"begin", "BEGIN", parse_begin, run_begin},
    {"start transaction", "START TRANSACTION", parse_begin, run_begin},
    {"commit", "COMMIT", parse_end, run_commit, .kind = SK_COMMAND_ENDING},
    {"end", "COMMIT", parse_end, run_commit, .kind = SK_COMMAND_ENDING},
    {"rollback", "ROLLBACK", parse_end, run_rollback, .kind = SK_COMMAND_ENDING},
    {"abort", "ROLLBACK", parse_end, run_rollback, .kind = SK_COMMAND_ENDING},
    {"savepoint", "SAVEPOINT", sk_parse_name, run_savepoint},
    {"release savepoint", "RELEASE", sk_parse_name, run_release},
    {"release", "RELEASE", sk_parse_name, run_release},
    {"set transaction", "SET", parse_set_transaction},
    {"set session characteristics as transaction", "SET", parse_set_characteristics},
    {0},
};
