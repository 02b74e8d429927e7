/* ALTER USER name SET skein.dialect, and RESET. */
#include "coordinator/statement/user.h"

#include "coordinator/catalog/snapshot.h"
#include "coordinator/catalog/transaction.h"
#include "coordinator/statement/change.h"
#include "coordinator/statement/kinds.h"

#include <stdlib.h>
#include <string.h>

/* A catalog object of this kind has a user's name, and the dialect as its properties. */
#define USER_DIALECT "user dialect"

void sk_apply_user_settings(const sk_session *session, sk_variables *variables) {
    const sk_cluster *snapshot = sk_catalog_snapshot(session->backend->catalog);
    const sk_catalog_object *object =
        sk_state_object(sk_snapshot_state(snapshot), USER_DIALECT, NULL, session->user);
    const char *dialect = object != NULL ? object->properties : session->backend->options->dialect;
    /* postgres_fdw has been given its dialect already. */
    if (dialect != NULL && strcmp(dialect, "postgres") == 0)
        sk_variables_suggest_dialect(variables, true);
    sk_snapshot_release(snapshot);
}

static bool parse_alter_user(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_command *command = parser->command;
    if (!SK_ACCEPT_ANY(tokens, "current_user", "session_user", "current_role") && !sk_parse_name(parser))
        return false;
    if (SK_ACCEPT_ANY(tokens, "reset skein . dialect", "reset all", "set skein . dialect to default",
                      "set skein . dialect = default"))
        return true;
    if (!SK_ACCEPT_ANY(tokens, "set skein . dialect =", "set skein . dialect to"))
        return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "this form of ALTER USER",
                               "A user can be given skein.dialect. `skein user add` sets passwords.");
    const char *value = sk_accept_value(parser->arena, tokens);
    sk_variables checked = sk_variables_defaults();
    if (value == NULL)
        return sk_parse_fail(parser);
    if (!sk_variables_set(&checked, "skein.dialect", value, parser->error))
        return false;
    command->value = checked.postgres ? "postgres" : "duckdb";
    return true;
}

static void commit_change(sk_session *session, const char *user, const char *dialect) {
    const sk_cluster *snapshot = sk_catalog_snapshot(session->backend->catalog);
    sk_transaction *transaction = sk_transaction_begin(session->backend->catalog, snapshot);
    sk_snapshot_release(snapshot);
    sk_catalog_state *state = sk_transaction_state(transaction);
    char *key = sk_name_key(USER_DIALECT, NULL, user);
    if (dialect != NULL)
        sk_state_put_object(state,
                            &(sk_catalog_object){.kind = USER_DIALECT, .name = user, .properties = dialect});
    else
        sk_map_remove(&state->objects, key);
    free(key);
    sk_transaction_commit(transaction, sk_pending_finish, sk_pending_begin(session));
}

static sk_progress run_alter_user(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    const sk_command *command = &portal->command;
    if (session->current.change == NULL) {
        if (session->status != SK_IDLE)
            return sk_done_if(sk_fail(error, "25001", "ALTER USER cannot run inside a transaction"));
        if (sk_variables_read_only(&session->variables, false))
            return sk_done_if(sk_fail(error, "25006", "ALTER USER cannot run in a read-only session"));
        commit_change(session, command->name != NULL ? command->name : session->user, command->value);
    }
    return sk_pending_await(session, error);
}

const sk_syntax sk_user_syntax[] = {
    {"alter user", "ALTER ROLE", parse_alter_user, run_alter_user},
    {"alter role", "ALTER ROLE", parse_alter_user, run_alter_user},
    {0},
};
