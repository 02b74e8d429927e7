/* CREATE TABLE, INSERT and DROP TABLE. The workers write the rows. */
#include "coordinator/statement/kinds.h"

#include "coordinator/statement/change.h"

#include <string.h>
#include <strings.h>

static bool begins_constraint(sk_tokens tokens) {
    static const char *const WORDS[] = {"not", "null",       "primary",    "unique",  "check",     "default",
                                        "as",  "references", "constraint", "foreign", "generated", "collate"};
    for (size_t i = 0; i < SK_COUNT(WORDS); i++) {
        if (sk_peek(tokens, WORDS[i])) {
            return true;
        }
    }
    return false;
}

/* Reads (a INT, b TEXT) as SELECT CAST(NULL AS INT), CAST(NULL AS TEXT), so that the engine resolves the
 * types. */
static bool parse_column_types(sk_parser *parser, sk_tokens list) {
    sk_command *command = parser->command;
    command->query = (sk_tokens){list.text, list.next - 1, list.end + 1};
    command->tag = "CREATE TABLE";
    command->no_rows = true;
    list.next[-1].replacement = "SELECT ";
    do {
        sk_token *first = list.next;
        const char *name = begins_constraint(list) ? NULL : sk_accept_name(parser->arena, &list, false);
        for (sk_tokens group; !sk_at_end(&list) && !sk_peek(list, ",") && !begins_constraint(list);) {
            list.next += !sk_accept_group(&list, &group);
        }
        if (begins_constraint(list)) {
            return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "a constraint or a default",
                                   "Give each column only a name and a type.");
        }
        if (name == NULL || list.next == first + 1) {
            return sk_fail_syntax(&list, parser->error);
        }
        if (!sk_parse_add_column(parser, name)) {
            return false;
        }
        first->replacement = "CAST(NULL AS ";
        list.next->replacement = sk_at_end(&list) ? ")" : "),";
    } while (sk_accept(&list, ","));
    return true;
}

static bool parse_definition(sk_parser *parser) {
    if (!sk_parse_table_name(parser)) {
        return false;
    }
    sk_tokens rest = parser->tokens;
    sk_tokens list;
    if (sk_accept_group(&rest, &list) && sk_at_end(&rest)) {
        parser->tokens = rest;
        return parse_column_types(parser, list);
    }
    return sk_parse_columns_and_query(parser);
}

static bool parse_create(sk_parser *parser) {
    parser->command->mode = sk_accept(&parser->tokens, "if not exists") ? SK_SAVE_IF_ABSENT : SK_SAVE_CREATE;
    return parse_definition(parser);
}

static bool parse_replace(sk_parser *parser) {
    parser->command->mode = SK_SAVE_REPLACE;
    return parse_definition(parser);
}

static bool parse_insert(sk_parser *parser) {
    parser->command->mode = SK_SAVE_APPEND;
    if (!sk_parse_table_name(parser) || !sk_parse_columns(parser)) {
        return false;
    }
    for (sk_tokens rest = parser->tokens; !sk_at_end(&rest); rest.next++) {
        if (sk_peek(rest, "returning") || sk_peek(rest, "on conflict") || sk_peek(rest, "default values")) {
            return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED,
                                   "INSERT with RETURNING, ON CONFLICT or DEFAULT VALUES",
                                   "Use INSERT INTO t [(columns)] with SELECT or VALUES.");
        }
    }
    if (sk_peek(parser->tokens, "by name")) {
        return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "INSERT BY NAME",
                               "List the columns after the table's name.");
    }
    return sk_parse_query(parser);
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
    if (portal->command.mode == SK_SAVE_APPEND) {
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
    sk_catalog *catalog = portal->session->backend->catalog;
    const sk_command *command = &portal->command;
    sk_columns columns;
    portal->command.saves_rows = true;
    sk_progress progress =
        sk_session_may_write(portal->session, error) ? sk_portal_bind(portal, error) : SK_FAILED;
    if (progress != SK_DONE || !name_columns(portal, &columns, error)) {
        return progress == SK_WAITING ? SK_WAITING : SK_FAILED;
    }
    sk_write *write = sk_saved_begin_write(catalog, command->name, columns, command->mode,
                                           sk_job_result_of(portal->stream->job)->bound.statement, error);
    if (write == NULL) {
        return SK_FAILED;
    }
    if (command->mode == SK_SAVE_APPEND && !begin_insert(portal, write, error)) {
        sk_saved_abort(write);
        return SK_FAILED;
    }
    sk_row_stream_write_to(portal->stream, write);
    return SK_DONE;
}

static sk_progress run_write(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change != NULL) {
        return sk_pending_await(session, error);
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
    sk_saved_commit(stream->write, stream->written, sk_pending_finish, sk_pending_begin(session));
    stream->write = NULL;
    return SK_WAITING;
}

static sk_progress run_drop(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change == NULL) {
        if (!sk_session_may_write(session, error)) {
            return SK_FAILED;
        }
        const sk_command *command = &portal->command;
        sk_saved_drop_table(session->backend->catalog, command->name, command->if_exists, sk_pending_finish,
                            sk_pending_begin(session));
    }
    return sk_pending_await(session, error);
}

const sk_syntax sk_table_syntax[] = {
    {"create table", "SELECT", parse_create, run_write},
    {"create or replace table", "SELECT", parse_replace, run_write},
    {"insert into", "INSERT 0", parse_insert, run_write},
    {"drop table", "DROP TABLE", sk_parse_drop, run_drop},
    {0},
};
