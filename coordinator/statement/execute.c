#include "coordinator/statement/execute.h"

#include "coordinator/session/activity.h"
#include "coordinator/statement/kinds.h"
#include "coordinator/statement/prepare.h"
#include "coordinator/statement/select.h"
#include "coordinator/statement/set.h"
#include "coordinator/statement/write.h"

#include <inttypes.h>

/* The first whose words match is taken, so SET TRANSACTION comes before SET. Anything else is a query. */
static const sk_syntax *const KINDS[] = {
    sk_transaction_syntax, sk_set_role_syntax, sk_set_syntax,     sk_explain_syntax,
    sk_copy_syntax,        sk_cursor_syntax,   sk_prepare_syntax, sk_worker_syntax,
};

static bool parse(sk_parser *parser) {
    if (sk_at_end(&parser->tokens)) {
        *parser->command = (sk_command){SK_COMMAND_EMPTY};
        return true;
    }
    if (sk_is_write_command(parser->tokens)) {
        return sk_parse_write(parser);
    }
    for (size_t i = 0; i < SK_COUNT(KINDS); i++) {
        for (const sk_syntax *syntax = KINDS[i]; syntax->words != NULL; syntax++) {
            if (sk_accept(&parser->tokens, syntax->words)) {
                *parser->command = (sk_command){syntax->kind, syntax->run, syntax->describe, syntax->tag};
                return (syntax->parse == NULL || syntax->parse(parser)) &&
                       sk_expect_end(&parser->tokens, parser->error);
            }
        }
    }
    *parser->command = sk_select_command();
    return sk_parse_query(parser);
}

sk_portal *sk_portal_open(sk_session *session, const char *name, const char *sql, size_t length,
                          uint32_t characters, sk_error *error) {
    sk_portal *portal = sk_portal_create(session, name, sql, length, characters, error);
    if (portal != NULL && !(sk_expand_execute(portal, error) &&
                            parse(&(sk_parser){portal->arena, portal->tokens, &portal->command, error}))) {
        sk_portal_locate(portal, error);
        sk_portal_close(portal);
        return NULL;
    }
    return portal;
}

static bool may_run(const sk_portal *portal, sk_error *error) {
    sk_command_kind kind = portal->command.kind;
    return portal->session->status != SK_IN_FAILED_TRANSACTION || kind == SK_COMMAND_EMPTY ||
           kind == SK_COMMAND_ENDING ||
           sk_fail(error, "25P02",
                   "current transaction is aborted, commands ignored until end of transaction block");
}

sk_progress sk_portal_describe(sk_portal *portal, const sk_fields **fields, sk_error *error) {
    *fields = NULL;
    if (portal->command.describe == NULL) {
        return SK_DONE;
    }
    sk_row_stream *stream = NULL;
    sk_progress progress =
        may_run(portal, error) ? portal->command.describe(portal, &stream, error) : SK_FAILED;
    if (progress != SK_DONE) {
        return progress == SK_WAITING ? SK_WAITING : sk_done_if(sk_portal_locate(portal, error));
    }
    *fields = &stream->fields;
    return sk_done_if(portal->formats.size <= 1 || portal->formats.size == stream->fields.count ||
                      sk_fail(error, SK_STATE_PROTOCOL,
                              "Bind has %zu result formats, but the query has %zu columns",
                              portal->formats.size, stream->fields.count));
}

/* A driver that kept a statement's description would misread other types. PgJDBC knows this error by its
 * text. */
static bool keeps_promise(const sk_portal *portal, const sk_fields *fields, sk_error *error) {
    if (fields == NULL || portal->promised.count == 0) {
        return true;
    }
    bool same = fields->count == portal->promised.count;
    for (size_t i = 0; same && i < fields->count; i++) {
        same = fields->items[i].type_oid == portal->promised.items[i];
    }
    return same || sk_fail(error, SK_STATE_UNSUPPORTED, "cached plan must not change result type");
}

static void note_ending(sk_portal *portal, uint64_t rows) {
    if (portal->logged != NULL) {
        portal->logged->rows += rows;
    }
    if (!portal->suspended) {
        sk_activity_end(portal->session, portal->logged, NULL);
        sk_logged_release(&portal->logged);
    }
}

static void send_ending(sk_portal *portal, bool has_rows) {
    struct evbuffer *out = portal->session->out;
    uint64_t count = portal->delivery.count;
    portal->delivery.count = 0;
    portal->finished = !has_rows;
    portal->suspended = has_rows && count == portal->delivery.limit;
    note_ending(portal, count);
    if (portal->command.kind == SK_COMMAND_EMPTY) {
        sk_send_empty(out, 'I');
    } else if (portal->suspended) {
        sk_send_empty(out, 's');
    } else if (portal->counted) {
        sk_send_complete(out, sk_arena_format(portal->arena, "%s %" PRIu64, portal->command.tag, count));
    } else {
        sk_send_complete(out, portal->command.tag);
    }
}

sk_progress sk_portal_execute(sk_portal *portal, uint64_t limit, sk_error *error) {
    if (portal->finished) {
        return sk_done_if(sk_fail(error, "55000", "portal \"%s\" has already run", portal->name));
    }
    const sk_fields *fields = NULL;
    sk_progress progress = may_run(portal, error) ? sk_portal_describe(portal, &fields, error) : SK_FAILED;
    if (progress != SK_DONE || !keeps_promise(portal, fields, error)) {
        return progress == SK_WAITING ? SK_WAITING : SK_FAILED;
    }
    portal->delivery.limit = limit;
    sk_runner *run = portal->command.run;
    progress = portal->command.kind == SK_COMMAND_QUERY ? sk_apply_set_config(portal, error) : SK_DONE;
    progress = run == NULL || progress != SK_DONE ? progress : run(portal, error);
    if (progress == SK_DONE) {
        send_ending(portal, fields != NULL);
    }
    return progress == SK_FAILED ? sk_done_if(sk_portal_locate(portal, error)) : progress;
}
