/* SET, RESET, SHOW and DISCARD. */
#include "coordinator/statement/set.h"

#include "coordinator/session/scope.h"
#include "coordinator/session/zone.h"
#include "coordinator/statement/change.h"
#include "coordinator/statement/isolation.h"
#include "coordinator/statement/kinds.h"
#include "coordinator/statement/prepared.h"
#include "coordinator/statement/select.h"
#include "coordinator/write/dependents.h"

#include <string.h>

static bool parse_variable(sk_parser *parser) {
    sk_command *command = parser->command;
    if (sk_accept(&parser->tokens, "time zone")) {
        command->name = "TimeZone";
        return true;
    }
    if (sk_accept(&parser->tokens, "transaction isolation level")) {
        command->name = "transaction_isolation";
        return true;
    }
    if (!sk_parse_name(parser)) {
        return false;
    }
    const char *prefix = command->name;
    if (sk_accept(&parser->tokens, ".")) {
        if (!sk_parse_name(parser)) {
            return false;
        }
        command->name = sk_arena_format(parser->arena, "%s.%s", prefix, command->name);
    }
    return true;
}

/* Joins the tokens, so that 32MB, -1 and `iso, mdy` need no quotes. */
static bool parse_setting_value(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (sk_at_end(tokens)) {
        return sk_parse_fail(parser);
    }
    sk_buffer value = {0};
    while (!sk_at_end(tokens)) {
        const char *part = sk_accept(tokens, ",")   ? ", "
                           : sk_accept(tokens, "-") ? "-"
                           : sk_accept(tokens, "+") ? ""
                                                    : sk_accept_value(parser->arena, tokens);
        if (part == NULL) {
            sk_buffer_free(&value);
            return sk_parse_fail(parser);
        }
        sk_buffer_add_text(&value, part);
    }
    parser->command->value = sk_buffer_finish(&value, parser->arena);
    return true;
}

/* An interval counts east, so INTERVAL '-08:00' HOUR TO MINUTE is the number -8. */
static bool parse_zone_interval(sk_parser *parser) {
    const char *text = sk_accept_value(parser->arena, &parser->tokens);
    int west;
    if (text == NULL || !sk_zone_parse_offset(text, &west)) {
        return sk_fail(parser->error, SK_STATE_BAD_VALUE, "a time zone's interval is written as '-08:00'");
    }
    SK_ACCEPT_ANY(&parser->tokens, "hour to minute", "hour");
    parser->command->value = sk_arena_format(parser->arena, "%f", -west / 3600.0);
    return true;
}

bool sk_parse_set(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_command *command = parser->command;
    command->local = sk_accept(tokens, "local");
    SK_ACCEPT_ANY(tokens, "session", "global");
    if (sk_peek(*tokens, "variable")) {
        return sk_fail(parser->error, SK_STATE_UNSUPPORTED, "SET VARIABLE is not supported");
    }
    if (sk_accept(tokens, "names")) {
        command->name = "client_encoding";
    } else if (sk_accept(tokens, "time zone")) {
        command->name = "TimeZone";
        if (sk_accept(tokens, "interval")) {
            return parse_zone_interval(parser);
        }
    } else if (!parse_variable(parser) || (!SK_ACCEPT_ANY(tokens, "=", "to") && !sk_parse_fail(parser))) {
        return false;
    }
    return SK_ACCEPT_ANY(tokens, "default", "local") || parse_setting_value(parser);
}

bool sk_parse_reset(sk_parser *parser) {
    return sk_accept(&parser->tokens, "all") || parse_variable(parser);
}

static bool parse_show(sk_parser *parser) {
    sk_tokens whole = parser->tokens;
    whole.next--;
    bool all = sk_accept(&parser->tokens, "all");
    if ((all || parse_variable(parser)) && sk_at_end(&parser->tokens)) {
        /* SHOW TABLES is the engine's. Any other single name is taken for a setting, as in PostgreSQL. */
        if (all || strcmp(parser->command->name, "tables") != 0) {
            return true;
        }
    }
    *parser->command = sk_select_command();
    parser->tokens = whole;
    return sk_parse_query(parser);
}

sk_progress sk_session_check_zone(sk_session *session, const sk_variables *variables, sk_error *error) {
    if (strcmp(variables->settings.time_zone, session->variables.settings.time_zone) == 0) {
        return SK_DONE;
    }
    if (session->current.job == NULL) {
        session->current.job = sk_job_start(session, (sk_job_request){SK_JOB_CHECK_ZONE, variables, ""});
    }
    sk_progress progress = sk_job_wait(session->current.job, error);
    if (progress == SK_FAILED) {
        sk_fail(error, SK_STATE_BAD_VALUE, "invalid value for parameter \"TimeZone\": \"%s\"",
                variables->settings.time_zone);
        sk_hint(error, "Use a name such as UTC or Europe/Paris.");
    }
    if (progress != SK_WAITING) {
        sk_job_release(&session->current.job);
    }
    return progress;
}

static bool assign(const sk_portal *portal, sk_variables *variables, sk_error *error) {
    const sk_command *command = &portal->command;
    if (command->name == NULL) {
        sk_variables before = *variables;
        *variables = portal->session->defaults;
        sk_variables_keep_role(variables, &before);
        if (portal->session->status != SK_IDLE && variables != &portal->session->lasting) {
            sk_variables_keep_modes(variables, &portal->session->variables);
        }
        return true;
    }
    return command->value == NULL
               ? sk_variables_reset(variables, &portal->session->defaults, command->name, error)
               : sk_variables_set(variables, command->name, command->value, error);
}

sk_progress sk_run_set(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    sk_variables changed = session->variables;
    sk_progress progress =
        assign(portal, &changed, error) ? sk_session_check_zone(session, &changed, error) : SK_FAILED;
    if (progress != SK_DONE) {
        return progress;
    }
    if (portal->command.local && session->status == SK_IDLE) {
        sk_session_notice(session, "WARNING", "25P01", "outside a transaction, this setting has no effect");
        return SK_DONE;
    }
    session->variables = changed;
    return sk_done_if(portal->command.local || assign(portal, &session->lasting, error));
}

/* Reads one argument that is a constant, under any parentheses and casts, as a parameter's value is. */
static bool read_constant(sk_arena *arena, sk_tokens *arguments, const char **value) {
    while (sk_accept(arguments, "(") || sk_accept(arguments, "cast"))
        continue;
    bool null = sk_accept(arguments, "null");
    bool constant = null || sk_next_kind(arguments) == SK_TOKEN_STRING || sk_peek(*arguments, "true") ||
                    sk_peek(*arguments, "false");
    *value = null ? NULL : sk_accept_value(arena, arguments);
    while (sk_accept(arguments, ")") || ((sk_accept(arguments, ": :") || sk_accept(arguments, "as")) &&
                                         sk_accept_name(arena, arguments, false) != NULL))
        continue;
    return constant && (sk_accept(arguments, ",") || sk_at_end(arguments));
}

static sk_progress set_config(sk_portal *portal, sk_tokens arguments, sk_error *error) {
    sk_command *command = &portal->command;
    const char *local;
    if (!read_constant(portal->arena, &arguments, &command->name) ||
        !read_constant(portal->arena, &arguments, &command->value) ||
        !read_constant(portal->arena, &arguments, &local) || command->name == NULL)
        return sk_done_if(
            sk_fail(error, SK_STATE_UNSUPPORTED, "the arguments of set_config() must be constants"));
    command->local = local != NULL && (local[0] == 't' || local[0] == 'T');
    return command->local && portal->session->status == SK_IDLE ? SK_DONE : sk_run_set(portal, error);
}

/* With FROM or WHERE, the dialect has made the call fail. */
sk_progress sk_apply_set_config(sk_portal *portal, sk_error *error) {
    if (strcasestr(portal->stream->sql, "set_config") == NULL)
        return SK_DONE;
    SK_LIST(sk_tokens) calls = {0};
    for (sk_tokens at = sk_tokenize(portal->arena, portal->stream->sql), group; !sk_at_end(&at);) {
        if (sk_peek(at, "from") || sk_peek(at, "where"))
            return SK_DONE;
        bool call = sk_accept(&at, "set_config") || sk_accept(&at, "\"set_config\"");
        if (!sk_accept_group(&at, &group))
            at.next += !sk_at_end(&at);
        else if (call)
            SK_PUSH(portal->arena, calls, group);
    }
    sk_progress progress = SK_DONE;
    while (portal->step < calls.count &&
           (progress = set_config(portal, calls.items[portal->step], error)) == SK_DONE)
        portal->step++;
    return progress;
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

static sk_progress run_discard_temporary(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->has_temporary && session->transaction != NULL) {
        sk_drop_temporary(sk_transaction_state(session->transaction),
                          sk_session_scope(portal->arena, session, &session->variables).temporary);
    } else if (session->has_temporary) {
        sk_session_drop_temporary(session, sk_pending_finish, sk_pending_begin(session));
    }
    return session->current.change != NULL ? sk_pending_await(session, error) : SK_DONE;
}

static sk_progress run_discard(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (session->status != SK_IDLE) {
        return sk_done_if(sk_fail(error, "25001", "DISCARD ALL cannot run inside a transaction"));
    }
    session->variables = session->lasting = session->defaults;
    sk_prepared_close(session, NULL);
    sk_portals_end(session, SK_CLOSE_ALL);
    return run_discard_temporary(portal, error);
}

const sk_syntax sk_set_syntax[] = {
    {"set", "SET", sk_parse_set, sk_run_set},
    {"reset", "RESET", sk_parse_reset, sk_run_set},
    {"show", "SHOW", parse_show, sk_run_rows, describe_show},
    {"discard all", "DISCARD ALL", NULL, run_discard},
    {"discard plans", "DISCARD PLANS"},
    {"discard sequences", "DISCARD SEQUENCES"},
    {"discard temp", "DISCARD TEMP", NULL, run_discard_temporary},
    {"discard temporary", "DISCARD TEMP", NULL, run_discard_temporary},
    {"unlisten *", "UNLISTEN"},
    {0},
};
