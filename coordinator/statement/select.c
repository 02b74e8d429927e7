#include "coordinator/statement/select.h"

sk_progress sk_describe_query(sk_portal *portal, sk_row_stream **stream, sk_error *error) {
    sk_progress progress = sk_portal_bind(portal, error);
    *stream = portal->stream;
    return progress == SK_DONE ? sk_row_stream_describe(portal->stream, error) : progress;
}

sk_progress sk_run_rows(sk_portal *portal, sk_error *error) {
    sk_progress progress = sk_row_stream_deliver(portal->stream, &portal->delivery, error);
    if (progress == SK_DONE && portal->command.kind == SK_COMMAND_QUERY) {
        portal->counted = true;
    }
    return progress;
}

sk_command sk_select_command(void) {
    return (sk_command){SK_COMMAND_QUERY, sk_run_rows, sk_describe_query, "SELECT"};
}
