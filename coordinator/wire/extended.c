/* The extended protocol: Parse, Bind, Describe, Execute and Close. */
#include "coordinator/wire/protocol.h"

#include "coordinator/catalog/snapshot.h"
#include "coordinator/postgres/parameters.h"
#include "coordinator/statement/execute.h"
#include "coordinator/statement/prepared.h"
#include "coordinator/wire/logging.h"

#include <event2/buffer.h>
#include <string.h>

static sk_portal *open_portal(sk_session *session, const sk_prepared *prepared, const char *name,
                              sk_error *error) {
    sk_portal *portal =
        sk_portal_open(session, name, prepared->sql, strlen(prepared->sql), prepared->characters, error);
    if (portal != NULL) {
        portal->statement = sk_arena_text(portal->arena, prepared->name);
    }
    return session->current.portal = portal;
}

static bool has_query(const sk_command *command) {
    return command->query.text != NULL || command->compose != NULL;
}

static sk_progress infer_types(sk_prepared *prepared, sk_portal *portal, const sk_fields **fields,
                               sk_error *error) {
    static sk_field plan_field = {"QUERY PLAN", SK_OID_TEXT, -1, -1};
    static const sk_fields PLAN = {&plan_field, 1, 1};
    sk_session *session = portal->session;
    if (session->current.job == NULL) {
        sk_job_request request = {SK_JOB_INFER, &session->variables,
                                  .parameter_types = prepared->parameter_types};
        request.sql = portal->command.compose != NULL
                          ? portal->command.compose(portal, &request.snapshot, error)
                          : sk_portal_sql(portal, error);
        if (request.sql == NULL) {
            return SK_FAILED;
        }
        session->current.job = sk_job_start(session, request);
        sk_snapshot_release(request.snapshot);
    }
    sk_progress progress = sk_job_wait(session->current.job, error);
    if (progress == SK_FAILED && portal->command.compose != NULL) {
        error->position = 0;
    } else if (progress == SK_FAILED && error->position > 0) {
        error->position = sk_original_position(portal->command.query, error->position);
        sk_portal_locate(portal, error);
    }
    /* Types that were found count even if the statement binds only with values, as percentile_cont($1) does.
     */
    const sk_job_result *result = progress == SK_WAITING ? NULL : sk_job_result_of(session->current.job);
    for (size_t i = 0; result != NULL && i < result->parameter_types.count; i++) {
        prepared->parameter_types.items[i] = result->parameter_types.items[i];
    }
    if (progress == SK_DONE) {
        prepared->untyped = NULL;
        sk_command_kind kind = portal->command.kind;
        *fields = kind == SK_COMMAND_QUERY ? &result->fields : kind == SK_COMMAND_EXPLAIN ? &PLAN : NULL;
    }
    return progress;
}

static bool read_statement(sk_reader *message, sk_prepared *prepared, sk_bytes *sent, sk_error *error) {
    prepared->name = sk_arena_text(prepared->arena, sk_read_text(message));
    *sent = (sk_bytes){message->next, strnlen((const char *)message->next, message->left)};
    const char *text = sk_read_text(message);
    for (size_t count = sk_read_count(message); count > 0 && !message->broken; count--) {
        uint32_t type = (uint32_t)sk_read_integer(message, 4);
        SK_PUSH(prepared->arena, prepared->parameter_types, type == SK_OID_UNKNOWN ? 0 : type);
    }
    if (!sk_read_end(message, error)) {
        return false;
    }
    uint32_t start = 0;
    uint32_t end = 0;
    sk_next_statement(text, &start, &end);
    prepared->sql = sk_arena_text_n(prepared->arena, text + start, end - start);
    prepared->sent = start == 0 && text[end] == '\0' ? NULL : sk_arena_text(prepared->arena, text);
    prepared->characters = sk_count_characters(text, start);
    return !sk_next_statement(text, &start, &end) ||
           sk_fail(error, SK_STATE_SYNTAX, "cannot insert multiple commands into a prepared statement");
}

/*
 * Checks the command's syntax, and settles the type of every $n. A query that does not bind without values is
 * accepted with its types open, since it may bind with them.
 */
static sk_progress type_parameters(sk_session *session, sk_prepared *prepared, sk_error *error) {
    sk_portal *portal = session->current.portal;
    size_t count = 0;
    if ((portal == NULL && (portal = open_portal(session, prepared, NULL, error)) == NULL) ||
        !(sk_parameters_count(portal->tokens, &count, error) || sk_portal_locate(portal, error))) {
        return SK_FAILED;
    }
    while (prepared->parameter_types.count < count) {
        SK_PUSH(prepared->arena, prepared->parameter_types, 0);
    }
    const sk_fields *fields;
    sk_error reason;
    sk_progress progress = sk_numbers_contain(prepared->parameter_types, 0) && has_query(&portal->command)
                               ? infer_types(prepared, portal, &fields, &reason)
                               : SK_DONE;
    if (progress == SK_WAITING) {
        return SK_WAITING;
    }
    if (progress == SK_FAILED) {
        prepared->untyped = sk_arena_copy(prepared->arena, &reason, sizeof reason);
    }
    sk_portal_close(portal);
    return SK_DONE;
}

/* The message is read again after each wait, so that nothing is left over if the wait is cut short. */
sk_progress sk_handle_parse(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_session *session = &connection->session;
    sk_arena *arena = sk_arena_create();
    sk_prepared *prepared = SK_NEW(arena, sk_prepared);
    prepared->arena = arena;
    sk_progress progress = read_statement(&message, prepared, &connection->message.sql, error) &&
                                   sk_prepared_make_room(session, prepared->name, error)
                               ? type_parameters(session, prepared, error)
                               : SK_FAILED;
    if (progress == SK_DONE && sk_prepared_add(session, prepared, error)) {
        sk_send_empty(session->out, '1');
        return SK_DONE;
    }
    sk_arena_destroy(arena);
    return progress == SK_WAITING ? SK_WAITING : SK_FAILED;
}

static sk_bytes read_formats(sk_arena *arena, sk_reader *message) {
    size_t count = sk_read_count(message);
    uint8_t *formats = sk_arena_allocate(arena, count);
    for (size_t i = 0; i < count; i++) {
        size_t format = sk_read_count(message);
        message->broken |= format > 1;
        formats[i] = (uint8_t)format;
    }
    return (sk_bytes){formats, count};
}

static bool read_parameters(sk_portal *portal, const sk_prepared *prepared, sk_reader *message,
                            sk_error *error) {
    sk_numbers types = prepared->parameter_types;
    sk_bytes formats = read_formats(portal->arena, message);
    size_t count = sk_read_count(message);
    if (!message->broken && (count != types.count || (formats.size > 1 && formats.size != count))) {
        return sk_fail(error, SK_STATE_PROTOCOL,
                       "Bind has %zu parameters and %zu formats, but the statement takes %zu", count,
                       formats.size, types.count);
    }
    sk_parameter *parameters = SK_NEW_ARRAY(portal->arena, sk_parameter, count);
    for (size_t i = 0; i < count && !message->broken; i++) {
        int64_t size = sk_read_integer(message, 4);
        parameters[i].type = types.items[i];
        parameters[i].binary = formats.size > 0 && formats.data[formats.size == 1 ? 0 : i];
        parameters[i].value = size == -1 ? (sk_bytes){0} : sk_read_bytes(message, (size_t)size);
        if (parameters[i].binary && size != -1 && types.items[i] == 0 && prepared->untyped != NULL) {
            *error = *prepared->untyped; /* the bytes could be of any type */
            return false;
        }
    }
    portal->formats = read_formats(portal->arena, message);
    return sk_read_end(message, error) &&
           sk_parameters_substitute(portal->arena, portal->tokens, parameters, count, error);
}

static sk_prepared *use_prepared(sk_connection *connection, const char *name, sk_error *error) {
    sk_prepared *prepared = sk_prepared_find(&connection->session, name, error);
    if (prepared != NULL) {
        connection->message.sql = sk_bytes_of_text(prepared->sent != NULL ? prepared->sent : prepared->sql);
    }
    return prepared;
}

sk_progress sk_handle_bind(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_session *session = &connection->session;
    const char *name = sk_read_text(&message);
    const sk_prepared *prepared = use_prepared(connection, sk_read_text(&message), error);
    sk_portal *portal = prepared == NULL ? NULL : open_portal(session, prepared, name, error);
    sk_log_portal(connection, portal);
    if (portal == NULL || !read_parameters(portal, prepared, &message, error)) {
        return SK_FAILED;
    }
    portal->promised = SK_CLONE(portal->arena, prepared->result_types);
    if (prepared->described && prepared->parameter_types.count > 0 &&
        portal->command.kind == SK_COMMAND_QUERY) {
        portal->command.described = (sk_described_query){
            portal->tokens.text, SK_CLONE(portal->arena, prepared->parameter_types), portal->promised};
    }
    sk_send_empty(session->out, '2');
    return SK_DONE;
}

static void send_description(sk_session *session, sk_prepared *prepared, const sk_fields *fields,
                             sk_bytes formats) {
    if (fields == NULL) {
        sk_send_empty(session->out, 'n');
        return;
    }
    sk_send_fields(session->out, *fields, formats);
    if (prepared != NULL) {
        prepared->result_types.count = 0;
        SK_EACH (field, *fields) {
            SK_PUSH(prepared->arena, prepared->result_types, field->type_oid);
        }
    }
}

static sk_progress describe_statement(sk_connection *connection, const char *name, sk_error *error) {
    sk_session *session = &connection->session;
    sk_prepared *prepared = use_prepared(connection, name, error);
    sk_portal *portal = session->current.portal;
    if (prepared == NULL ||
        (portal == NULL && (portal = open_portal(session, prepared, NULL, error)) == NULL)) {
        return SK_FAILED;
    }
    const sk_fields *fields = NULL;
    bool infer = prepared->parameter_types.count > 0 && has_query(&portal->command);
    portal->lazy = true;
    sk_progress progress =
        infer ? infer_types(prepared, portal, &fields, error) : sk_portal_describe(portal, &fields, error);
    if (progress != SK_DONE) {
        return progress;
    }
    sk_buffer body = {0};
    sk_wire_add(&body, prepared->parameter_types.count, 2);
    SK_EACH (type, prepared->parameter_types) {
        sk_wire_add(&body, *type == 0 ? SK_OID_TEXT : *type, 4);
    }
    sk_send(session->out, 't', &body);
    prepared->described = true;
    send_description(session, prepared, fields, (sk_bytes){0});
    sk_portal_close(portal);
    return SK_DONE;
}

static sk_portal *use_portal(sk_session *session, const char *name, sk_error *error) {
    session->current.portal = sk_portal_find(session, name);
    if (session->current.portal == NULL) {
        sk_fail(error, "34000", "portal \"%s\" does not exist", name);
    } else {
        sk_activity_resume(session, session->current.portal->logged);
    }
    return session->current.portal;
}

static sk_progress describe_portal(sk_session *session, const char *name, sk_error *error) {
    sk_portal *portal = use_portal(session, name, error);
    const sk_fields *fields = NULL;
    sk_progress progress = portal == NULL ? SK_FAILED : sk_portal_describe(portal, &fields, error);
    if (progress == SK_DONE) {
        sk_prepared *prepared =
            portal->statement == NULL ? NULL : sk_prepared_find(session, portal->statement, error);
        send_description(session, prepared, fields, portal->formats);
        portal->promised.count = 0;
    }
    return progress;
}

/* Describe and Close both name a statement or a portal. */
static bool read_target(sk_reader *message, bool *statement, const char **name, sk_error *error) {
    int64_t kind = sk_read_integer(message, 1);
    *statement = kind == 'S';
    *name = sk_read_text(message);
    message->broken |= kind != 'S' && kind != 'P';
    return sk_read_end(message, error);
}

sk_progress sk_handle_describe(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_session *session = &connection->session;
    bool statement;
    const char *name;
    return !read_target(&message, &statement, &name, error) ? SK_FAILED
           : statement                                      ? describe_statement(connection, name, error)
                                                            : describe_portal(session, name, error);
}

sk_progress sk_handle_execute(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_session *session = &connection->session;
    const char *name = sk_read_text(&message);
    int64_t limit = sk_read_integer(&message, 4);
    char next = 0;
    evbuffer_copyout(session->in, &next, 1);
    session->current.ends_transaction = next == 'S';
    sk_portal *portal = sk_read_end(&message, error) ? use_portal(session, name, error) : NULL;
    return portal == NULL ? SK_FAILED
                          : sk_portal_execute(portal, limit > 0 ? (uint64_t)limit : UINT64_MAX, error);
}

sk_progress sk_handle_close(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_session *session = &connection->session;
    bool statement;
    const char *name;
    if (!read_target(&message, &statement, &name, error)) {
        return SK_FAILED;
    }
    if (statement) {
        sk_prepared_close(session, name);
    } else if (sk_portal_find(session, name) != NULL) {
        sk_portal_close(sk_portal_find(session, name));
    }
    sk_send_empty(session->out, '3');
    return SK_DONE;
}
