/* SET ROLE and RESET ROLE. */
#include "coordinator/statement/kinds.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/roles/rights.h"
#include "coordinator/statement/isolation.h"

#include <string.h>

static bool parse_role(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    parser->command->local = sk_peek((sk_tokens){tokens->text, tokens->next - 2, tokens->end}, "local");
    SK_ACCEPT_ANY(tokens, "to", "=");
    if (SK_ACCEPT_ANY(tokens, "none", "default"))
        return true;
    if (sk_next_kind(tokens) != SK_TOKEN_STRING)
        return sk_parse_name(parser);
    const char *name = sk_accept_value(parser->arena, tokens);
    parser->command->name = strcmp(name, "none") == 0 ? NULL : name;
    return true;
}

static bool refuse_authorization(sk_parser *parser) {
    return sk_accept(&parser->tokens, "default") ||
           sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "SET SESSION AUTHORIZATION", "Use SET ROLE.");
}

/* What counts is who logged in, so a role that has been taken on can always be left. */
static bool choose_role(sk_portal *portal, const sk_catalog_state *state, uint32_t *id, sk_error *error) {
    const char *name = portal->command.name;
    *id = portal->session->variables.login_role;
    if (name == NULL || strcmp(name, portal->session->user) == 0)
        return true;
    sk_rights login = sk_rights_of(portal->arena, state, NULL, *id);
    const sk_role *role = sk_role_named(portal->arena, state, name);
    if (role == NULL)
        return sk_fail(error, SK_STATE_BAD_VALUE, "role \"%s\" does not exist", name);
    *id = role->id;
    return sk_rights_may_become(&login, role->id) ||
           sk_fail(error, SK_STATE_FORBIDDEN, "permission denied to set role \"%s\"", name);
}

static sk_progress run_set_role(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    const sk_cluster *snapshot = sk_session_has_changes(session)
                                     ? sk_transaction_snapshot(session->transaction)
                                     : sk_catalog_snapshot(session->backend->catalog);
    sk_catalog_state state = sk_session_privileges(session, snapshot);
    uint32_t id;
    bool allowed = choose_role(portal, &state, &id, error);
    if (allowed && portal->command.local && session->status == SK_IDLE) {
        sk_session_notice(session, "WARNING", "25P01", "outside a transaction, this setting has no effect");
    } else if (allowed) {
        sk_variables_set_role(&session->variables, id, sk_role_is_administrator(&state, id));
        if (!portal->command.local)
            sk_variables_set_role(&session->lasting, id, sk_role_is_administrator(&state, id));
    }
    sk_state_clear(&state);
    sk_snapshot_release(snapshot);
    return sk_done_if(allowed);
}

const sk_syntax sk_set_role_syntax[] = {
    {"set role", "SET", parse_role, run_set_role},
    {"set session role", "SET", parse_role, run_set_role},
    {"set local role", "SET", parse_role, run_set_role},
    {"reset role", "RESET", NULL, run_set_role},
    {"set session authorization", "SET", refuse_authorization, run_set_role},
    {"reset session authorization", "RESET", NULL, run_set_role},
    {0},
};
