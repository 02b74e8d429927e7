/* The simple query: a script of statements, run one after another. */
#include "coordinator/wire/protocol.h"

#include "coordinator/postgres/parameters.h"
#include "coordinator/statement/execute.h"
#include "coordinator/statement/script.h"
#include "coordinator/statement/transaction.h"
#include "coordinator/wire/logging.h"
#include "skein/units.h"

static sk_progress begin_next_statement(sk_connection *connection, const char *script, bool *found,
                                        sk_error *error) {
    sk_session *session = &connection->session;
    uint32_t start = 0;
    uint32_t end = connection->message.offset;
    *found = sk_next_statement(script, &start, &end);
    if (!*found) {
        connection->message.sql = sk_bytes_of_text(script);
        sk_progress progress = sk_transaction_end_implicit(session, error);
        if (progress == SK_DONE && connection->message.offset == 0) {
            sk_send_empty(session->out, 'I');
        }
        return progress;
    }
    if (!sk_session_has_room(session)) {
        return SK_WAITING;
    }
    uint32_t before =
        connection->message.characters +
        sk_count_characters(script + connection->message.offset, start - connection->message.offset);
    session->current.ends_transaction = !sk_next_statement(script, &(uint32_t){0}, &(uint32_t){end});
    connection->message.sql =
        sk_text_as_sent(script, connection->message.offset, start, end, session->current.ends_transaction);
    if (connection->message.offset > 0) {
        connection->message.began = sk_monotonic_microseconds();
    }
    connection->message.offset = end;
    connection->message.characters = before + sk_count_characters(script + start, end - start);
    connection->message.step = 0;
    sk_portal *portal = session->current.portal =
        sk_portal_open(session, "", script + start, end - start, before, error);
    sk_log_portal(connection, portal);
    sk_session_begin_statement(session);
    return sk_done_if(portal != NULL &&
                      (sk_parameters_substitute(portal->arena, portal->tokens, NULL, 0, error) ||
                       sk_portal_locate(portal, error)));
}

static sk_progress run_simple_statement(sk_connection *connection, sk_portal *portal, sk_error *error) {
    if (connection->message.step == 0) {
        const sk_fields *fields;
        sk_progress progress = sk_portal_describe(portal, &fields, error);
        if (progress != SK_DONE) {
            return progress;
        }
        if (fields != NULL) {
            sk_send_fields(connection->session.out, *fields, portal->formats);
        }
        connection->message.step = 1;
    }
    sk_progress progress = sk_portal_execute(portal, UINT64_MAX, error);
    if (progress == SK_DONE) {
        sk_portal_close(portal);
    }
    return progress;
}

sk_progress sk_handle_query(sk_connection *connection, sk_reader message, sk_error *error) {
    const char *script = (const char *)message.next;
    if (connection->message.offset == 0) {
        connection->message.sql = sk_bytes_of_text(script);
        sk_read_text(&message);
        if (!sk_read_end(&message, error)) {
            return SK_FAILED;
        }
    }
    sk_progress progress =
        connection->message.offset == 0 ? sk_check_script(&connection->session, script, error) : SK_DONE;
    for (bool more = true; more && progress == SK_DONE;) {
        progress = connection->session.current.portal == NULL
                       ? begin_next_statement(connection, script, &more, error)
                       : run_simple_statement(connection, connection->session.current.portal, error);
    }
    return progress;
}
