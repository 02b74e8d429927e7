/* The grammar of CREATE, ALTER and DROP ROLE. */
#include "coordinator/statement/access_grammar.h"

#include "coordinator/statement/set.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

bool sk_parse_role(sk_parser *parser, sk_role_specs *roles) {
    sk_tokens *tokens = &parser->tokens;
    sk_role_spec role = {SK_ACCEPT_ANY(tokens, "current_user", "current_role") ? SK_SPEC_CURRENT_USER
                         : sk_accept(tokens, "session_user")                   ? SK_SPEC_SESSION_USER
                                                                               : SK_SPEC_NAMED};
    if (role.kind == SK_SPEC_NAMED) {
        if (!sk_parse_name(parser))
            return false;
        role.name = parser->command->name;
        role.kind = strcmp(role.name, "public") == 0 ? SK_SPEC_PUBLIC : SK_SPEC_NAMED;
    }
    SK_PUSH(parser->arena, *roles, role);
    return true;
}

bool sk_parse_roles(sk_parser *parser, sk_role_specs *roles) {
    do {
        sk_accept(&parser->tokens, "group");
        if (!sk_parse_role(parser, roles))
            return false;
    } while (sk_accept(&parser->tokens, ","));
    return true;
}

static bool parse_new_name(sk_parser *parser, sk_access_change *change) {
    sk_role_specs names = {0};
    if (!sk_parse_role(parser, &names))
        return false;
    change->name = names.items[0].name;
    return change->name != NULL || sk_fail(parser->error, "42939", "a role cannot be given this name");
}

/* ---- Options ---- */

static const struct {
    const char *on;
    const char *off;
    size_t offset;
} FLAGS[] = {
    {"superuser", "nosuperuser", offsetof(sk_role, administrator)},
    {"login", "nologin", offsetof(sk_role, login)},
    {"inherit", "noinherit", offsetof(sk_role, inherit)},
    {"createdb", "nocreatedb", offsetof(sk_role, create_database)},
    {"replication", "noreplication", offsetof(sk_role, replication)},
    {"bypassrls", "nobypassrls", offsetof(sk_role, bypass_row_security)},
};

static bool accept_flag(sk_tokens *tokens, sk_role_option *option) {
    for (size_t i = 0; i < SK_COUNT(FLAGS); i++) {
        *option = (sk_role_option){SK_OPTION_FLAG, FLAGS[i].offset, sk_peek(*tokens, FLAGS[i].on)};
        if (SK_ACCEPT_ANY(tokens, FLAGS[i].on, FLAGS[i].off))
            return true;
    }
    return false;
}

static bool parse_text(sk_parser *parser, const char **text) {
    *text = sk_next_kind(&parser->tokens) == SK_TOKEN_STRING ? sk_accept_value(parser->arena, &parser->tokens)
                                                             : NULL;
    return *text != NULL || sk_parse_fail(parser);
}

static bool parse_limit(sk_parser *parser, int64_t *limit) {
    bool negative = sk_accept(&parser->tokens, "-");
    if (sk_next_kind(&parser->tokens) != SK_TOKEN_NUMBER)
        return sk_parse_fail(parser);
    char *end;
    *limit = strtoll(sk_accept_value(parser->arena, &parser->tokens), &end, 10) * (negative ? -1 : 1);
    return (*end == '\0' && *limit >= -1 && *limit <= INT32_MAX) ||
           sk_fail(parser->error, SK_STATE_BAD_VALUE, "a connection limit is a whole number, or -1 for none");
}

/* A time without an offset is in UTC. */
static bool parse_expiry(sk_parser *parser, int64_t *seconds) {
    static const char *const FORMATS[] = {"%F", "%F %R", "%F %T", "%FT%T", "%F %R %z", "%F %T %z", "%FT%T%z"};
    const char *text;
    if (!parse_text(parser, &text))
        return false;
    for (size_t i = 0; i < SK_COUNT(FORMATS); i++) {
        struct tm parts = {0};
        const char *rest = strptime(text, FORMATS[i], &parts);
        long offset = parts.tm_gmtoff;
        int day = parts.tm_mday;
        int64_t moment = timegm(&parts) - offset;
        *seconds = SK_MAX(moment, 1);
        if (rest != NULL && *rest == '\0' && day == parts.tm_mday)
            return true;
    }
    *seconds = 0;
    if (strcasecmp(text, "infinity") == 0)
        return true;
    sk_fail(parser->error, "22007", "invalid time for VALID UNTIL");
    return sk_hint(parser->error, "Write it as '2030-01-31', '2030-01-31 18:00:00+01' or 'infinity'.");
}

static bool parse_option(sk_parser *parser, bool creating, sk_role_option *option) {
    sk_tokens *tokens = &parser->tokens;
    if (accept_flag(tokens, option))
        return true;
    if (SK_ACCEPT_ANY(tokens, "password", "encrypted password")) {
        *option = (sk_role_option){SK_OPTION_PASSWORD};
        return sk_accept(tokens, "null") || parse_text(parser, &option->text);
    }
    if (sk_accept(tokens, "connection limit")) {
        *option = (sk_role_option){SK_OPTION_CONNECTION_LIMIT};
        return parse_limit(parser, &option->number);
    }
    if (sk_accept(tokens, "valid until")) {
        *option = (sk_role_option){SK_OPTION_VALID_UNTIL};
        return parse_expiry(parser, &option->number);
    }
    if (sk_accept(tokens, "resource group")) {
        *option = (sk_role_option){SK_OPTION_RESOURCE_GROUP};
        return sk_accept(tokens, "none") ||
               (sk_parse_name(parser) && (option->text = parser->command->name) != NULL);
    }
    if (sk_peek(*tokens, "createrole") || sk_peek(*tokens, "admin"))
        return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "a role that manages other roles",
                               "Only administrators do. SUPERUSER makes one.");
    *option = (sk_role_option){sk_peek(*tokens, "in") ? SK_OPTION_IN_ROLES : SK_OPTION_MEMBERS};
    return creating && SK_ACCEPT_ANY(tokens, "in role", "in group", "role", "user")
               ? sk_parse_roles(parser, &option->roles)
               : sk_parse_fail(parser);
}

static bool parse_options(sk_parser *parser, bool creating, sk_access_change *change) {
    size_t implied = change->options.count;
    sk_accept(&parser->tokens, "with");
    while (!sk_at_end(&parser->tokens)) {
        sk_role_option option;
        if (sk_accept(&parser->tokens, "nocreaterole"))
            continue;
        if (!parse_option(parser, creating, &option))
            return false;
        for (size_t i = implied; i < change->options.count; i++)
            if (change->options.items[i].kind == option.kind &&
                change->options.items[i].offset == option.offset)
                return sk_fail(parser->error, SK_STATE_SYNTAX, "conflicting or redundant options");
        SK_PUSH(parser->arena, change->options, option);
    }
    return true;
}

/* ---- Statements ---- */

bool sk_parse_create_role(sk_parser *parser, sk_access_change *change) {
    change->apply = sk_create_role;
    return parse_new_name(parser, change) && parse_options(parser, true, change);
}

bool sk_parse_create_user(sk_parser *parser, sk_access_change *change) {
    SK_PUSH(parser->arena, change->options, (sk_role_option){SK_OPTION_FLAG, offsetof(sk_role, login), true});
    return sk_parse_create_role(parser, change);
}

static bool parse_setting(sk_parser *parser, sk_access_change *change) {
    sk_command *command = parser->command;
    command->name = NULL;
    if (sk_accept(&parser->tokens, "set")
            ? !sk_parse_set(parser)
            : !sk_expect(&parser->tokens, "reset", parser->error) || !sk_parse_reset(parser))
        return false;
    change->apply = sk_set_role_setting;
    change->name = command->name != NULL ? sk_variable_spelling(command->name) ?: command->name : NULL;
    change->value = command->value;
    return true;
}

bool sk_parse_alter_role(sk_parser *parser, sk_access_change *change) {
    sk_tokens *tokens = &parser->tokens;
    if (sk_peek(*tokens, "all"))
        return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "ALTER ROLE ALL", "Name each role.");
    if (!sk_parse_role(parser, &change->roles))
        return false;
    if (sk_accept(tokens, "rename to")) {
        change->apply = sk_rename_role;
        return parse_new_name(parser, change);
    }
    if (sk_accept(tokens, "in database"))
        return sk_parse_name(parser) && parse_setting(parser, change);
    if (sk_peek(*tokens, "set") || sk_peek(*tokens, "reset"))
        return parse_setting(parser, change);
    change->apply = sk_alter_role;
    return parse_options(parser, false, change);
}

bool sk_parse_alter_group(sk_parser *parser, sk_access_change *change) {
    sk_tokens rest = parser->tokens;
    rest.next += !sk_at_end(&rest);
    change->revoke = sk_peek(rest, "drop user");
    if (!SK_ACCEPT_ANY(&rest, "add user", "drop user"))
        return sk_parse_alter_role(parser, change);
    change->apply = sk_change_membership;
    if (!sk_parse_role(parser, &change->roles))
        return false;
    parser->tokens = rest;
    return sk_parse_roles(parser, &change->grantees);
}

bool sk_parse_drop_role(sk_parser *parser, sk_access_change *change) {
    change->apply = sk_drop_roles;
    change->if_exists = sk_accept(&parser->tokens, "if exists");
    return sk_parse_roles(parser, &change->roles);
}
