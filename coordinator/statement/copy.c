/* COPY ... TO STDOUT. */
#include "coordinator/statement/kinds.h"

#include "coordinator/statement/select.h"

/* Reads COPY t (a, b) as SELECT a, b FROM t, by replacing the tokens in place. */
static bool parse_copied_table(sk_parser *parser) {
    sk_token *first = parser->tokens.next;
    while (sk_accept_name(parser->arena, &parser->tokens, false) != NULL && sk_accept(&parser->tokens, ".")) {
    }
    if (parser->tokens.next == first) {
        return sk_fail_syntax(&parser->tokens, parser->error);
    }
    sk_token *end = parser->tokens.next;
    if (!sk_parse_columns(parser)) {
        return false;
    }
    sk_buffer select = {0};
    SK_EACH (column, parser->command->columns) {
        sk_buffer_add_text(&select, select.size == 0 ? "SELECT " : ", ");
        sk_buffer_add_identifier(&select, *column);
    }
    sk_buffer_add_text(&select, " FROM");
    first[-1].replacement = sk_buffer_finish(&select, parser->arena);
    parser->command->query = (sk_tokens){parser->tokens.text, first - 1, end};
    return true;
}

static bool parse_copy(sk_parser *parser) {
    sk_parser inner = *parser;
    if (sk_accept_group(&parser->tokens, &inner.tokens) ? !sk_parse_query(&inner)
                                                        : !parse_copied_table(parser)) {
        return false;
    }
    if (!sk_expect(&parser->tokens, "to stdout", parser->error)) {
        return false;
    }
    sk_tokens options = parser->tokens;
    parser->tokens.next = parser->tokens.end;
    return sk_copy_parse(parser->arena, options, &parser->command->copy, parser->error);
}

static sk_progress run_copy(sk_portal *portal, sk_error *error) {
    static const uint8_t BINARY = 1;
    portal->formats = (sk_bytes){&BINARY, portal->command.copy.binary};
    sk_row_stream *stream = NULL;
    sk_progress progress = sk_describe_query(portal, &stream, error);
    if (progress != SK_DONE) {
        return progress;
    }
    if (portal->step++ == 0) {
        sk_copy_begin(portal->session->out, &portal->command.copy, stream->fields);
    }
    portal->delivery.limit = UINT64_MAX;
    portal->delivery.copy = &portal->command.copy;
    progress = sk_row_stream_deliver(stream, &portal->delivery, error);
    if (progress == SK_DONE) {
        sk_copy_end(portal->session->out, &portal->command.copy, portal->delivery.count == 0);
        portal->counted = true;
    }
    return progress;
}

const sk_syntax sk_copy_syntax[] = {
    {"copy", "COPY", parse_copy, run_copy, .kind = SK_COMMAND_COPY},
    {0},
};
