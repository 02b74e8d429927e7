/* CREATE VIEW and DROP VIEW. */
#include "coordinator/statement/kinds.h"

#include "coordinator/statement/change.h"

static bool parse_create(sk_parser *parser) {
    parser->command->mode = sk_accept(&parser->tokens, "if not exists") ? SK_SAVE_IF_ABSENT : SK_SAVE_CREATE;
    return sk_parse_table_name(parser) && sk_parse_columns_and_query(parser);
}

static bool parse_replace(sk_parser *parser) {
    parser->command->mode = SK_SAVE_REPLACE;
    return sk_parse_table_name(parser) && sk_parse_columns_and_query(parser);
}

/* Binding it here first finds a table that is new, and gives an error its position. */
static sk_progress run_create(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change == NULL) {
        portal->command.defines_view = true;
        sk_progress progress =
            sk_session_may_write(session, error) ? sk_portal_bind(portal, error) : SK_FAILED;
        if (progress != SK_DONE) {
            return progress;
        }
        const sk_command *command = &portal->command;
        sk_saved_create_view(session->backend->catalog, session->backend->binder, command->name,
                             command->columns, portal->stream->engine_sql, command->mode, sk_pending_finish,
                             sk_pending_begin(session));
    }
    return sk_pending_await(session, error);
}

static sk_progress run_drop(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change == NULL) {
        if (!sk_session_may_write(session, error)) {
            return SK_FAILED;
        }
        const sk_command *command = &portal->command;
        sk_saved_drop_view(session->backend->catalog, command->name, command->if_exists, sk_pending_finish,
                           sk_pending_begin(session));
    }
    return sk_pending_await(session, error);
}

const sk_syntax sk_view_syntax[] = {
    {"create view", "CREATE VIEW", parse_create, run_create},
    {"create or replace view", "CREATE VIEW", parse_replace, run_create},
    {"drop view", "DROP VIEW", sk_parse_drop, run_drop},
    {0},
};
