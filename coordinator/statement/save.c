/* The statements that change saved work: views, and tables that the workers write. */
#include "coordinator/statement/portal.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A change that the catalog has been asked for. It cannot be called back, so it may outlive its session. */
typedef struct sk_change {
    sk_session *session;
    bool finished;
    sk_error error;
} sk_change;

static void on_changed(void *context, const char *notice, const sk_error *error) {
    sk_change *change = context;
    if (change->session == NULL) {
        free(change);
        return;
    }
    change->finished = true;
    if (error != NULL) {
        change->error = *error;
    } else if (notice != NULL) {
        sk_session_notice(change->session, "NOTICE", "00000", notice);
    }
    change->session->writes += error == NULL;
    sk_session_wake(change->session);
}

static sk_change *begin_change(sk_session *session) {
    session->current.change = sk_allocate(sizeof(sk_change));
    session->current.change->session = session;
    return session->current.change;
}

void sk_change_release(sk_change **change) {
    if (*change != NULL && !(*change)->finished) {
        (*change)->session = NULL;
    } else {
        free(*change);
    }
    *change = NULL;
}

static sk_progress await_change(sk_session *session, sk_error *error) {
    if (!session->current.change->finished) {
        return SK_WAITING;
    }
    *error = session->current.change->error;
    error->position = 0;
    sk_change_release(&session->current.change);
    return sk_done_if(error->kind == SK_ERROR_NONE);
}

static bool may_write(const sk_session *session, sk_error *error) {
    return !sk_variables_read_only(&session->variables) ||
           sk_fail(error, "25006", "tables and views cannot be changed in a read-only transaction");
}

/* Binding it here first finds a table that is new, and gives an error its position. */
sk_progress sk_run_create_view(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change == NULL) {
        sk_progress progress = may_write(session, error) ? sk_portal_bind(portal, error) : SK_FAILED;
        if (progress != SK_DONE) {
            return progress;
        }
        const sk_command *command = &portal->command;
        sk_saved_create_view(session->coordinator->catalog, command->name, command->columns,
                             portal->stream->sql, command->mode, on_changed, begin_change(session));
    }
    return await_change(session, error);
}

sk_progress sk_run_drop(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change == NULL) {
        if (!may_write(session, error)) {
            return SK_FAILED;
        }
        const sk_command *command = &portal->command;
        (command->kind == SK_COMMAND_DROP_VIEW ? sk_saved_drop_view : sk_saved_drop_table)(
            session->coordinator->catalog, command->name, command->if_exists, on_changed,
            begin_change(session));
    }
    return await_change(session, error);
}

static size_t position_of(sk_texts names, const char *name) {
    size_t i = 0;
    while (i < names.count && strcasecmp(names.items[i], name) != 0) {
        i++;
    }
    return i;
}

static bool fail_repeated(const char *name, sk_error *error) {
    return sk_fail(error, "42701", "column \"%s\" is named more than once", name);
}

static bool check_targets(const sk_command *command, sk_columns columns, sk_error *error) {
    for (size_t i = 0; i < command->columns.count; i++) {
        const char *name = command->columns.items[i];
        bool found = false;
        SK_EACH (column, columns) {
            found |= strcasecmp(column->name, name) == 0;
        }
        if (!found) {
            return sk_fail(error, "42703", "table \"%s\" has no column \"%s\"", command->name, name);
        }
        if (position_of(command->columns, name) != i) {
            return fail_repeated(name, error);
        }
    }
    return true;
}

/* Replaces the stream with one that yields the table's columns in order, with NULL for those not named. */
static void arrange_columns(sk_portal *portal, sk_columns columns) {
    const sk_command *command = &portal->command;
    sk_buffer sql = {0};
    SK_EACH (column, columns) {
        size_t position = position_of(command->columns, column->name);
        sk_buffer_add_text(&sql, sql.size == 0 ? "SELECT " : ", ");
        if (position < command->columns.count) {
            sk_buffer_format(&sql, "#%zu", position + 1);
        } else {
            sk_buffer_format(&sql, "CAST(NULL AS %s)", column->type);
        }
    }
    sk_buffer_format(&sql, " FROM (%s\n)", portal->stream->sql);
    sk_row_stream_close(&portal->stream);
    portal->stream = sk_row_stream_open(portal->session, sk_buffer_text(&sql), command, (sk_bytes){0}, true);
    sk_buffer_free(&sql);
}

static bool begin_insert(sk_portal *portal, sk_write *write, sk_error *error) {
    const sk_command *command = &portal->command;
    size_t targets = command->columns.count > 0 ? command->columns.count : write->columns.count;
    if (!check_targets(command, write->columns, error)) {
        return false;
    }
    if (portal->stream->columns.count != targets) {
        return sk_fail(error, SK_STATE_SYNTAX, "INSERT has %zu target columns, but its query gives %zu",
                       targets, portal->stream->columns.count);
    }
    if (command->columns.count > 0) {
        arrange_columns(portal, write->columns);
    }
    return true;
}

static bool name_columns(sk_portal *portal, sk_columns *columns, sk_error *error) {
    sk_texts names = portal->command.columns;
    *columns = SK_CLONE(portal->arena, portal->stream->columns);
    if (!portal->stream->described) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "a query whose columns depend on the data cannot be saved");
        return sk_hint(error, "Give PIVOT an IN list.");
    }
    if (portal->command.kind == SK_COMMAND_INSERT) {
        return true;
    }
    if (names.count > columns->count) {
        return sk_fail(error, SK_STATE_SYNTAX, "%zu columns are named, but the query gives %zu", names.count,
                       columns->count);
    }
    for (size_t i = 0; i < names.count; i++) {
        if (position_of(names, names.items[i]) != i) {
            return fail_repeated(names.items[i], error);
        }
        columns->items[i].name = names.items[i];
    }
    return true;
}

static sk_progress begin_write(sk_portal *portal, sk_error *error) {
    sk_catalog *catalog = portal->session->coordinator->catalog;
    const sk_command *command = &portal->command;
    sk_columns columns;
    sk_progress progress = may_write(portal->session, error) ? sk_portal_bind(portal, error) : SK_FAILED;
    if (progress != SK_DONE || !name_columns(portal, &columns, error)) {
        return progress == SK_WAITING ? SK_WAITING : SK_FAILED;
    }
    sk_write *write = sk_saved_begin_write(catalog, command->name, columns, command->mode, error);
    if (write == NULL) {
        return SK_FAILED;
    }
    if (command->kind == SK_COMMAND_INSERT && !begin_insert(portal, write, error)) {
        sk_saved_abort(catalog, write);
        return SK_FAILED;
    }
    sk_row_stream_write_to(portal->stream, write);
    return SK_DONE;
}

sk_progress sk_run_write(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change != NULL) {
        return await_change(session, error);
    }
    sk_progress progress =
        portal->stream != NULL && portal->stream->write != NULL ? SK_DONE : begin_write(portal, error);
    if (progress != SK_DONE) {
        return progress;
    }
    sk_row_stream *stream = portal->stream;
    if (stream->write->needless) {
        sk_session_notice(
            session, "NOTICE", "42P07",
            sk_arena_format(portal->arena, "\"%s\" already exists, skipping", portal->command.name));
        portal->command.tag = "CREATE TABLE";
        sk_row_stream_close(&portal->stream);
        return SK_DONE;
    }
    if (!portal->command.no_rows) {
        progress = sk_row_stream_deliver(stream, &(sk_delivery){.limit = UINT64_MAX, .discard = true}, error);
        if (progress != SK_DONE) {
            return progress;
        }
        portal->delivery.count = stream->rows_written;
        portal->counted = true;
    }
    sk_saved_commit(session->coordinator->catalog, stream->write, stream->written, on_changed,
                    begin_change(session));
    stream->write = NULL;
    return SK_WAITING;
}
