#include "coordinator/wire/logging.h"

#include "coordinator/statement/portal.h"

#include <string.h>

sk_bytes sk_bytes_of_text(const char *text) {
    return (sk_bytes){(const uint8_t *)text, strlen(text)};
}

/* A script of one statement is kept whole. In a longer one, each statement has the comments before it. */
sk_bytes sk_text_as_sent(const char *script, uint32_t previous, uint32_t start, uint32_t end, bool is_last) {
    if (previous == 0 && is_last)
        return sk_bytes_of_text(script);
    for (sk_token token; (token = sk_token_after(script, previous)).start < start;)
        previous = token.end;
    previous += (uint32_t)strspn(script + previous, " \t\r\n");
    return (sk_bytes){(const uint8_t *)script + previous, end - previous};
}

void sk_log_portal(sk_connection *connection, sk_portal *portal) {
    if (portal != NULL && portal->command.kind != SK_COMMAND_EMPTY)
        portal->logged =
            sk_activity_begin(portal->session, connection->message.sql, connection->message.began);
}

void sk_log_failure(sk_connection *connection, const sk_error *error) {
    sk_session *session = &connection->session;
    const sk_portal *portal = session->current.portal;
    if (portal != NULL && portal->logged != NULL) {
        sk_activity_end(session, portal->logged, error);
        return;
    }
    sk_bytes sql = connection->message.sql;
    if (sql.data == NULL)
        sql = sk_bytes_of_text("");
    sk_logged_statement *statement = sk_activity_begin(session, sql, connection->message.began);
    sk_activity_end(session, statement, error);
    sk_logged_release(&statement);
}
