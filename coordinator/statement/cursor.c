/* DECLARE, FETCH, MOVE and CLOSE. A cursor is a portal. */
#include "coordinator/statement/kinds.h"

#include "coordinator/statement/select.h"

#include <stdlib.h>

static bool refuse_scrolling(sk_parser *parser) {
    return sk_fail(parser->error, SK_STATE_UNSUPPORTED, "a cursor can only move forward, by one row or more");
}

static bool parse_declare(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_parse_name(parser)) {
        return false;
    }
    parser->command->binary = sk_accept(tokens, "binary");
    SK_ACCEPT_ANY(tokens, "insensitive", "asensitive");
    if (sk_peek(*tokens, "scroll")) {
        return refuse_scrolling(parser);
    }
    sk_accept(tokens, "no scroll");
    if (!sk_expect(tokens, "cursor", parser->error)) {
        return false;
    }
    parser->command->hold = !sk_accept(tokens, "without hold") && sk_accept(tokens, "with hold");
    return sk_expect(tokens, "for", parser->error) && sk_parse_query(parser);
}

static bool parse_fetch(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    SK_ACCEPT_ANY(tokens, "next", "forward");
    if (SK_ACCEPT_ANY(tokens, "prior", "first", "last", "absolute", "relative", "backward", "-", "0")) {
        return refuse_scrolling(parser);
    }
    parser->command->count = 1;
    if (sk_accept(tokens, "all")) {
        parser->command->count = UINT64_MAX;
    } else if (sk_next_kind(tokens) == SK_TOKEN_NUMBER) {
        parser->command->count = strtoull(sk_accept_value(parser->arena, tokens), NULL, 10);
    }
    SK_ACCEPT_ANY(tokens, "from", "in");
    return sk_parse_name(parser);
}

static sk_portal *find_cursor(const sk_portal *portal, sk_error *error) {
    sk_portal *cursor = sk_portal_find(portal->session, portal->command.name);
    if (cursor == NULL || cursor == portal) {
        sk_fail(error, "34000", "cursor \"%s\" does not exist", portal->command.name);
        return NULL;
    }
    return cursor;
}

static sk_progress describe_fetch(sk_portal *portal, sk_row_stream **stream, sk_error *error) {
    sk_portal *cursor = find_cursor(portal, error);
    if (cursor == NULL) {
        return SK_FAILED;
    }
    if (cursor->command.kind != SK_COMMAND_QUERY) {
        return sk_done_if(sk_fail(error, "55000", "portal \"%s\" is not a query", cursor->name));
    }
    if (portal->statement == NULL) {
        portal->formats = cursor->formats; /* a simple query has no formats of its own */
    }
    sk_progress progress = sk_describe_query(cursor, stream, error);
    error->position = 0;
    return progress;
}

static sk_progress run_fetch(sk_portal *portal, sk_error *error) {
    sk_row_stream *stream = NULL;
    sk_progress progress = describe_fetch(portal, &stream, error);
    if (progress != SK_DONE) {
        return progress;
    }
    sk_delivery *delivery = &portal->delivery;
    delivery->discard = portal->command.describe == NULL; /* MOVE */
    if (!delivery->discard && !sk_row_stream_set_formats(stream, portal->formats, error)) {
        return SK_FAILED;
    }
    portal->step = 1;
    /* Both FETCH and Execute have a limit. Only Execute's suspends the portal. */
    sk_delivery part = *delivery;
    part.limit = delivery->discard ? portal->command.count : SK_MIN(delivery->limit, portal->command.count);
    progress = sk_row_stream_deliver(stream, &part, error);
    delivery->count = part.count;
    if (progress == SK_DONE) {
        portal->command.count -= part.count;
        portal->counted = true;
    }
    return progress;
}

static sk_progress run_declare(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status == SK_IDLE && !portal->command.hold) {
        return sk_done_if(sk_fail(error, "25P01", "DECLARE CURSOR needs a transaction, or WITH HOLD"));
    }
    sk_progress progress = sk_portal_bind(portal, error);
    sk_portal *cursor =
        progress == SK_DONE ? sk_portal_create(session, portal->command.name, "", 0, 0, error) : NULL;
    if (cursor == NULL) {
        return progress == SK_WAITING ? SK_WAITING : SK_FAILED;
    }
    cursor->command = sk_select_command();
    cursor->command.query = cursor->tokens;
    cursor->formats = (sk_bytes){(const uint8_t *)"\1", portal->command.binary};
    cursor->held = portal->command.hold;
    cursor->committed = cursor->held && session->status == SK_IDLE;
    cursor->stream = portal->stream;
    portal->stream = NULL;
    return sk_done_if(sk_row_stream_set_formats(cursor->stream, cursor->formats, error));
}

static sk_progress run_close(sk_portal *portal, sk_error *error) {
    if (portal->command.name == NULL) {
        sk_portals_end(portal->session, SK_CLOSE_ALL);
        return SK_DONE;
    }
    sk_portal *cursor = find_cursor(portal, error);
    if (cursor != NULL) {
        sk_portal_close(cursor);
    }
    return sk_done_if(cursor != NULL);
}

const sk_syntax sk_cursor_syntax[] = {
    {"declare", "DECLARE CURSOR", parse_declare, run_declare},
    {"fetch", "FETCH", parse_fetch, run_fetch, describe_fetch, SK_COMMAND_FETCH},
    {"move", "MOVE", parse_fetch, run_fetch, .kind = SK_COMMAND_FETCH},
    {"close", "CLOSE CURSOR", sk_parse_name_or_all, run_close},
    {0},
};
