/* Transactions and savepoints. A transaction holds settings, cursors, and changes to the catalog. */
#include "coordinator/statement/transaction.h"

#include "coordinator/catalog/snapshot.h"
#include "coordinator/session/scope.h"
#include "coordinator/statement/isolation.h"
#include "coordinator/statement/kinds.h"
#include "skein/log.h"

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
    uint64_t transaction; /* 0, or the number of the catalog transaction that has this savepoint: */
    size_t mark;
} savepoint;

static void push(sk_session *session, const char *name) {
    savepoint *point = sk_allocate(sizeof *point);
    memcpy(point->name, name, strnlen(name, sizeof point->name - 1));
    point->depth = SLIST_EMPTY(&session->savepoints) ? 0 : SLIST_FIRST(&session->savepoints)->depth + 1;
    point->variables = session->variables;
    point->lasting = session->lasting;
    point->writes = session->writes;
    point->transaction = name[0] != '\0' && session->transaction != NULL ? session->transactions : 0;
    point->mark = point->transaction != 0 ? sk_transaction_savepoint(session->transaction) : 0;
    SLIST_INSERT_HEAD(&session->savepoints, point, link);
}

static void pop_until(sk_session *session, const savepoint *kept) {
    for (savepoint *point; (point = SLIST_FIRST(&session->savepoints)) != kept; free(point)) {
        SLIST_REMOVE_HEAD(&session->savepoints, link);
    }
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
        sk_session_notice(session, "WARNING", "01000",
                          "ROLLBACK did not undo the changes to tables and views: with skein.transactions "
                          "off, each takes effect for good when it completes");
    }
    point->writes = session->writes;
    session->variables = point->variables;
    session->lasting = point->lasting;
    pop_until(session, point);
}

static void end_transaction(sk_session *session, sk_portal_ending ending) {
    if (session->status == SK_IDLE) {
        sk_session_notice(session, "WARNING", "25P01", "there is no transaction in progress");
    }
    session->status = SK_IDLE;
    session->read_write = false;
    session->variables = session->lasting;
    pop_until(session, NULL);
    sk_portals_end(session, ending);
}

static void roll_back(sk_session *session) {
    sk_error none;
    savepoint *start = find(session, "", &none);
    if (start != NULL) {
        return_to(session, start);
    }
    end_transaction(session, SK_CLOSE_AT_ROLLBACK);
    sk_session_abort(session);
}

sk_progress sk_transaction_end_implicit(sk_session *session, sk_error *error) {
    return session->status == SK_IDLE ? sk_session_commit(session, error) : SK_DONE;
}

void sk_transaction_fail(sk_session *session) {
    if (session->status == SK_IDLE) {
        sk_session_abort(session);
    } else {
        session->status = SK_IN_FAILED_TRANSACTION;
    }
}

void sk_transaction_abandon(sk_session *session) {
    if (sk_session_has_changes(session)) {
        sk_log(SK_LOG_WARNING, 0,
               "a connection of user %s ended with uncommitted writes, which are rolled back", session->user);
    }
    pop_until(session, NULL);
    sk_session_abort(session);
    if (session->has_temporary) {
        sk_session_drop_temporary(session, NULL, NULL);
    }
}

/* `prefix` is "default_" for the session's characteristics. */
static bool set_modes(sk_portal *portal, sk_variables *variables, const char *prefix, sk_error *error) {
    const sk_command *command = &portal->command;
    return (command->value == NULL ||
            sk_variables_set(variables, sk_arena_format(portal->arena, "%stransaction_read_only", prefix),
                             command->value, error)) &&
           (command->isolation == NULL ||
            sk_variables_set(variables, sk_arena_format(portal->arena, "%stransaction_isolation", prefix),
                             command->isolation, error));
}

static sk_progress run_set_transaction(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status == SK_IDLE) {
        sk_session_notice(session, "WARNING", "25P01", "outside a transaction, this setting has no effect");
        return SK_DONE;
    }
    if (portal->command.value != NULL) {
        session->read_write = strcmp(portal->command.value, "off") == 0;
    }
    return sk_done_if(set_modes(portal, &session->variables, "", error));
}

static sk_progress run_set_characteristics(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    return sk_done_if(set_modes(portal, &session->variables, "default_", error) &&
                      set_modes(portal, &session->lasting, "default_", error));
}

/* What the query string has written so far becomes part of the transaction. */
static sk_progress run_begin(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    sk_command *command = &portal->command;
    if (session->status != SK_IDLE) {
        sk_session_notice(session, "WARNING", "25001", "there is already a transaction in progress");
        return SK_DONE;
    }
    session->status = SK_IN_TRANSACTION;
    push(session, "");
    if (command->isolation == NULL) {
        command->isolation =
            sk_variables_show(&session->variables, portal->arena, "default_transaction_isolation", error);
    }
    if (command->value == NULL && sk_variables_read_only(&session->variables, false)) {
        command->value = "on";
    }
    return run_set_transaction(portal, error);
}

static sk_progress run_rollback(sk_portal *portal, sk_error *error) {
    (void)error;
    portal->command.tag = "ROLLBACK";
    roll_back(portal->session);
    return SK_DONE;
}

static sk_progress run_commit(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status == SK_IN_FAILED_TRANSACTION) {
        return run_rollback(portal, error);
    }
    sk_progress progress = sk_session_commit(session, error);
    if (progress == SK_DONE) {
        end_transaction(session, SK_CLOSE_AT_COMMIT);
    } else if (progress == SK_FAILED) {
        roll_back(session);
    }
    return progress;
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
    /* Returning to it must not lose the versions that REPEATABLE READ has pinned since. */
    if (sk_variables_isolation(&session->variables) != SK_READ_COMMITTED &&
        sk_session_transaction(session, error) == NULL) {
        return SK_FAILED;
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
    sk_session *session = portal->session;
    savepoint *point = find(session, portal->command.name, error);
    if (point == NULL) {
        return SK_FAILED;
    }
    if (session->transaction == NULL || point->transaction != session->transactions) {
        sk_session_abort(session);
    } else if (!sk_transaction_roll_back_to(session->transaction, point->mark, error)) {
        return SK_FAILED;
    }
    return_to(session, point);
    session->status = SK_IN_TRANSACTION;
    return SK_DONE;
}

static bool check_relation(sk_portal *portal, const sk_cluster *cluster, const char *schema, const char *name,
                           sk_error *error) {
    sk_name_scope scope = sk_session_scope(portal->arena, portal->session, &portal->session->variables);
    sk_texts schemas = sk_scope_schemas(portal->arena, &scope, schema);
    SK_EACH (each, schemas)
        if (sk_cluster_table_in(cluster, *each, name) != NULL ||
            sk_find_view(cluster->views, *each, name) != NULL)
            return true;
    return sk_fail(error, "42P01", "relation \"%s\" does not exist", name);
}

/* ACCESS SHARE keeps a table from being dropped or altered under a reader, and so does a pinned snapshot. */
static sk_progress run_lock(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status == SK_IDLE)
        return sk_done_if(sk_fail(error, "25P01", "LOCK TABLE can only be used in a transaction"));
    if (sk_variables_isolation(&session->variables) == SK_READ_COMMITTED) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "LOCK TABLE is not supported at READ COMMITTED");
        return sk_done_if(
            sk_hint(error, "At REPEATABLE READ, tables stay as the transaction first saw them."));
    }
    const sk_cluster *cluster = sk_session_snapshot(session, error);
    sk_texts names = portal->command.columns;
    bool ok = cluster != NULL;
    for (size_t i = 0; ok && i < names.count; i += 2)
        ok = check_relation(portal, cluster, names.items[i], names.items[i + 1], error);
    sk_snapshot_release(cluster);
    return sk_done_if(ok);
}

/* The command's `columns` are the schema and the name of each table. */
static bool parse_lock(sk_parser *parser) {
    sk_accept(&parser->tokens, "table");
    do {
        sk_qualified_name table;
        sk_accept(&parser->tokens, "only");
        if (!sk_accept_qualified_name(parser->arena, &parser->tokens, &table))
            return sk_parse_fail(parser);
        SK_PUSH(parser->arena, parser->command->columns, table.schema);
        SK_PUSH(parser->arena, parser->command->columns, table.name);
    } while (sk_accept(&parser->tokens, ","));
    return SK_ACCEPT_ANY(&parser->tokens, "in access share mode nowait", "in access share mode") ||
           sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "LOCK TABLE in a mode other than ACCESS SHARE",
                           "No transaction waits for another. Use SERIALIZABLE, and retry after a conflict.");
}

static bool parse_isolation(sk_parser *parser) {
    static const char *const LEVELS[] = {"serializable", "repeatable read", "read committed",
                                         "read uncommitted"};
    for (size_t i = 0; i < SK_COUNT(LEVELS); i++) {
        if (sk_accept(&parser->tokens, LEVELS[i])) {
            parser->command->isolation = LEVELS[i];
            return true;
        }
    }
    return false;
}

static bool parse_modes(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    for (; !sk_at_end(tokens); sk_accept(tokens, ",")) {
        if (sk_accept(tokens, "read only")) {
            parser->command->value = "on";
        } else if (sk_accept(tokens, "read write")) {
            parser->command->value = "off";
        } else if (!SK_ACCEPT_ANY(tokens, "deferrable", "not deferrable") &&
                   !(sk_accept(tokens, "isolation level") && parse_isolation(parser))) {
            return sk_parse_fail(parser);
        }
    }
    return true;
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
    {"lock", "LOCK TABLE", parse_lock, run_lock},
    {"set transaction", "SET", parse_modes, run_set_transaction},
    {"set session characteristics as transaction", "SET", parse_modes, run_set_characteristics},
    {0},
};
