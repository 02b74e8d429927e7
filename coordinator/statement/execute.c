/* Describes and runs a portal, by the kind of its command. */
#include "coordinator/statement/portal.h"

#include "coordinator/cluster/membership.h"

#include <inttypes.h>

static sk_progress describe_query(sk_portal *portal, sk_row_stream **stream, sk_error *error) {
    sk_progress progress = sk_portal_bind(portal, error);
    *stream = portal->stream;
    return progress == SK_DONE ? sk_row_stream_describe(portal->stream, error) : progress;
}

static sk_progress describe_show(sk_portal *portal, sk_row_stream **stream, sk_error *error) {
    static const char *const LISTING[] = {"name", "setting", "description"};
    const sk_variables *variables = &portal->session->variables;
    const char *name = portal->command.name;
    if (portal->stream == NULL && name != NULL) {
        const char *value = sk_variables_show(variables, portal->arena, name, error);
        if (value == NULL) {
            return SK_FAILED;
        }
        portal->stream =
            sk_row_stream_of_text(portal->session, (const char *[]){sk_variable_spelling(name)}, 1);
        sk_row_stream_add(portal->stream, &value);
    } else if (portal->stream == NULL) {
        portal->stream = sk_row_stream_of_text(portal->session, LISTING, SK_COUNT(LISTING));
        for (size_t i = 0; (name = sk_variable_name(i)) != NULL; i++) {
            const char *value = sk_variables_show(variables, portal->arena, name, error);
            sk_row_stream_add(portal->stream, (const char *[]){name, value, sk_variable_description(i)});
        }
    }
    *stream = portal->stream;
    return SK_DONE;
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
    sk_progress progress = describe_query(cursor, stream, error);
    error->position = 0;
    return progress;
}

static sk_progress run_rows(sk_portal *portal, sk_error *error) {
    sk_progress progress = sk_row_stream_deliver(portal->stream, &portal->delivery, error);
    if (progress == SK_DONE && portal->command.kind == SK_COMMAND_QUERY) {
        portal->counted = true;
    }
    return progress;
}

static sk_progress run_fetch(sk_portal *portal, sk_error *error) {
    sk_row_stream *stream = NULL;
    sk_progress progress = describe_fetch(portal, &stream, error);
    if (progress != SK_DONE) {
        return progress;
    }
    sk_delivery *delivery = &portal->delivery;
    delivery->discard = portal->command.kind == SK_COMMAND_MOVE;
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

static sk_progress run_copy(sk_portal *portal, sk_error *error) {
    sk_row_stream *stream = NULL;
    sk_progress progress = describe_query(portal, &stream, error);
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
        sk_send_empty(portal->session->out, 'c');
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
    cursor->command = (sk_command){.kind = SK_COMMAND_QUERY, .tag = "SELECT", .query = cursor->tokens};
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

static sk_progress run_deallocate(sk_portal *portal, sk_error *error) {
    const char *name = portal->command.name;
    return sk_done_if(sk_prepared_close(portal->session, name) || name == NULL ||
                      sk_fail(error, "26000", "prepared statement \"%s\" does not exist", name));
}

static sk_progress run_membership(sk_portal *portal, sk_error *error) {
    sk_membership *membership = portal->session->coordinator->membership;
    const sk_command *command = &portal->command;
    return sk_done_if(
        command->kind == SK_COMMAND_FORGET
            ? sk_membership_forget(membership, command->name, error)
            : sk_membership_drain(membership, command->name, command->kind == SK_COMMAND_DRAIN, error));
}

/* Those that return rows have `describe`, which is done before `run` is called. */
static const struct {
    sk_runner *run;
    sk_progress (*describe)(sk_portal *portal, sk_row_stream **stream, sk_error *error);
} COMMANDS[] = {
    [SK_COMMAND_QUERY] = {run_rows, describe_query},
    [SK_COMMAND_EXPLAIN] = {run_rows, describe_query},
    [SK_COMMAND_SHOW] = {run_rows, describe_show},
    [SK_COMMAND_FETCH] = {run_fetch, describe_fetch},
    [SK_COMMAND_MOVE] = {run_fetch},
    [SK_COMMAND_COPY] = {run_copy},
    [SK_COMMAND_SET] = {sk_run_set},
    [SK_COMMAND_BEGIN] = {sk_run_begin},
    [SK_COMMAND_COMMIT] = {sk_run_commit},
    [SK_COMMAND_ROLLBACK] = {sk_run_rollback},
    [SK_COMMAND_SAVEPOINT] = {sk_run_savepoint},
    [SK_COMMAND_RELEASE] = {sk_run_release},
    [SK_COMMAND_ROLLBACK_TO] = {sk_run_rollback_to},
    [SK_COMMAND_DEALLOCATE] = {run_deallocate},
    [SK_COMMAND_DISCARD] = {sk_run_discard},
    [SK_COMMAND_DECLARE] = {run_declare},
    [SK_COMMAND_CLOSE] = {run_close},
    [SK_COMMAND_CREATE_VIEW] = {sk_run_create_view},
    [SK_COMMAND_DROP_VIEW] = {sk_run_drop},
    [SK_COMMAND_CREATE_TABLE] = {sk_run_write},
    [SK_COMMAND_INSERT] = {sk_run_write},
    [SK_COMMAND_DROP_TABLE] = {sk_run_drop},
    [SK_COMMAND_DRAIN] = {run_membership},
    [SK_COMMAND_RESUME] = {run_membership},
    [SK_COMMAND_FORGET] = {run_membership},
};

static bool may_run(const sk_portal *portal, sk_error *error) {
    sk_command_kind kind = portal->command.kind;
    return portal->session->status != SK_IN_FAILED_TRANSACTION || kind == SK_COMMAND_EMPTY ||
           kind == SK_COMMAND_COMMIT || kind == SK_COMMAND_ROLLBACK || kind == SK_COMMAND_ROLLBACK_TO ||
           sk_fail(error, "25P02",
                   "current transaction is aborted, commands ignored until end of transaction block");
}

sk_progress sk_portal_describe(sk_portal *portal, const sk_fields **fields, sk_error *error) {
    *fields = NULL;
    if (COMMANDS[portal->command.kind].describe == NULL) {
        return SK_DONE;
    }
    sk_row_stream *stream = NULL;
    sk_progress progress =
        may_run(portal, error) ? COMMANDS[portal->command.kind].describe(portal, &stream, error) : SK_FAILED;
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

static void send_ending(sk_portal *portal, bool has_rows) {
    struct evbuffer *out = portal->session->out;
    uint64_t count = portal->delivery.count;
    portal->delivery.count = 0;
    portal->finished = !has_rows;
    if (portal->command.kind == SK_COMMAND_EMPTY) {
        sk_send_empty(out, 'I');
    } else if (has_rows && count == portal->delivery.limit) {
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
    sk_runner *run = COMMANDS[portal->command.kind].run;
    progress = run == NULL ? SK_DONE : run(portal, error);
    if (progress == SK_DONE) {
        send_ending(portal, fields != NULL);
    }
    return progress == SK_FAILED ? sk_done_if(sk_portal_locate(portal, error)) : progress;
}
