/* The grammar of GRANT, REVOKE and default privileges, and of the statements about owners. */
#include "coordinator/statement/access_grammar.h"

static bool parse_target(sk_parser *parser, sk_access_change *change) {
    sk_qualified_name name;
    sk_tokens signature;
    if (!sk_accept_qualified_name(parser->arena, &parser->tokens, &name))
        return sk_parse_fail(parser);
    if (change->on == SK_ON_MACRO)
        sk_accept_group(&parser->tokens, &signature);
    SK_PUSH(parser->arena, change->targets, name);
    return true;
}

static bool parse_targets(sk_parser *parser, sk_access_change *change) {
    do {
        if (!parse_target(parser, change))
            return false;
    } while (sk_accept(&parser->tokens, ","));
    return true;
}

static void parse_cascade(sk_parser *parser, sk_access_change *change) {
    change->cascade = sk_peek(parser->tokens, "cascade");
    SK_ACCEPT_ANY(&parser->tokens, "cascade", "restrict");
}

/* ---- GRANT and REVOKE ---- */

/* The privileges on the whole become one item, since one grantor is chosen for them all. */
static bool parse_privileges(sk_parser *parser, sk_access_change *change) {
    sk_tokens *tokens = &parser->tokens;
    sk_privileges on_whole = 0;
    change->grant_option = change->revoke && sk_accept(tokens, "grant option for");
    change->all_privileges = SK_ACCEPT_ANY(tokens, "all privileges", "all");
    do {
        if (!change->all_privileges && !sk_parse_name(parser))
            return false;
        sk_privileges privileges = change->all_privileges ? ~0U : sk_privilege_named(parser->command->name);
        if (privileges == 0)
            return sk_fail(parser->error, SK_STATE_SYNTAX, "unrecognized privilege type \"%s\"",
                           parser->command->name);
        parser->command->columns = (sk_texts){0};
        if (!sk_parse_columns(parser))
            return false;
        if (parser->command->columns.count > 0)
            SK_PUSH(parser->arena, change->privileges,
                    (sk_privilege_item){privileges, parser->command->columns});
        else
            on_whole |= privileges;
    } while (!change->all_privileges && sk_accept(tokens, ","));
    if (on_whole != 0)
        SK_PUSH(parser->arena, change->privileges, (sk_privilege_item){on_whole});
    return sk_expect(tokens, "on", parser->error);
}

static bool parse_grantees(sk_parser *parser, sk_access_change *change) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_expect(tokens, change->revoke ? "from" : "to", parser->error) ||
        !sk_parse_roles(parser, &change->grantees))
        return false;
    change->grant_option |=
        !change->revoke && change->apply != sk_change_membership && sk_accept(tokens, "with grant option");
    if (sk_peek(*tokens, "with admin"))
        return sk_parse_refuse(parser, SK_STATE_UNSUPPORTED, "WITH ADMIN OPTION",
                               "Only administrators change the members of a role.");
    if (sk_accept(tokens, "granted by") && !SK_ACCEPT_ANY(tokens, "current_user", "current_role"))
        return sk_fail(parser->error, SK_STATE_UNSUPPORTED, "the grantor must be CURRENT_USER");
    if (change->revoke)
        parse_cascade(parser, change);
    return true;
}

typedef struct {
    const char *words;
    sk_securable_kind on;
    bool whole_schemas;
    bool none; /* Skein has no such things, so there is nothing to do */
} subject_form;

static const subject_form SUBJECTS[] = {
    {"all tables in schema", SK_ON_TABLE, true},
    {"all functions in schema", SK_ON_MACRO, true},
    {"all routines in schema", SK_ON_MACRO, true},
    {"all sequences in schema", SK_ON_MACRO, true, .none = true},
    {"all procedures in schema", SK_ON_MACRO, true, .none = true},
    {"table", SK_ON_TABLE},
    {"schema", SK_ON_SCHEMA},
    {"database", SK_ON_DATABASE},
    {"function", SK_ON_MACRO},
    {"routine", SK_ON_MACRO},
    {"macro", SK_ON_MACRO},
    {"", SK_ON_TABLE},
};

static const subject_form NEW_SUBJECTS[] = {
    {"tables", SK_ON_NEW_TABLES},
    {"functions", SK_ON_NEW_MACROS},
    {"routines", SK_ON_NEW_MACROS},
    {"schemas", SK_ON_NEW_SCHEMAS},
    {"sequences", SK_ON_NEW_MACROS, .none = true},
    {"types", SK_ON_NEW_MACROS, .none = true},
    {""},
};

/* The last form has no words. */
static const subject_form *accept_subject(sk_parser *parser, const subject_form *form,
                                          sk_access_change *change) {
    sk_tokens rest = parser->tokens;
    while (!sk_accept(&rest, form->words))
        form++;
    parser->tokens = rest;
    change->on = form->on;
    change->whole_schemas = form->whole_schemas;
    return form;
}

static bool is_about_membership(sk_tokens rest) {
    while (!sk_at_end(&rest) && !sk_peek(rest, "on"))
        rest.next++;
    return sk_at_end(&rest);
}

bool sk_parse_grant(sk_parser *parser, sk_access_change *change) {
    if (is_about_membership(parser->tokens)) {
        change->apply = sk_change_membership;
        parser->command->tag = change->revoke ? "REVOKE ROLE" : "GRANT ROLE";
        return sk_parse_roles(parser, &change->roles) && parse_grantees(parser, change);
    }
    change->apply = sk_change_privileges;
    if (!parse_privileges(parser, change))
        return false;
    const subject_form *subject = accept_subject(parser, SUBJECTS, change);
    change->apply = subject->none ? sk_change_nothing : sk_change_privileges;
    return parse_targets(parser, change) && parse_grantees(parser, change);
}

bool sk_parse_default_privileges(sk_parser *parser, sk_access_change *change) {
    sk_tokens *tokens = &parser->tokens;
    for (bool ok = true; !SK_ACCEPT_ANY(tokens, "grant", "revoke");) {
        if (change->roles.count == 0 && SK_ACCEPT_ANY(tokens, "for role", "for user"))
            ok = sk_parse_roles(parser, &change->roles);
        else if (change->targets.count == 0 && sk_accept(tokens, "in schema"))
            ok = parse_targets(parser, change);
        else
            ok = sk_parse_fail(parser);
        if (!ok)
            return false;
    }
    if (change->roles.count == 0)
        SK_PUSH(parser->arena, change->roles, (sk_role_spec){SK_SPEC_CURRENT_USER});
    change->revoke = sk_peek((sk_tokens){tokens->text, tokens->next - 1, tokens->end}, "revoke");
    if (!parse_privileges(parser, change))
        return false;
    const subject_form *subject = accept_subject(parser, NEW_SUBJECTS, change);
    change->apply = subject->none ? sk_change_nothing : sk_change_default_privileges;
    return (subject->words[0] != '\0' || sk_parse_fail(parser)) && parse_grantees(parser, change);
}

/* ---- Owners ---- */

bool sk_parse_owner(sk_parser *parser, sk_access_change *change) {
    change->apply = sk_change_owner;
    change->if_exists = sk_accept(&parser->tokens, "if exists");
    sk_accept(&parser->tokens, "only");
    return parse_target(parser, change) && sk_expect(&parser->tokens, "owner to", parser->error) &&
           sk_parse_role(parser, &change->grantees);
}

bool sk_parse_authorization(sk_parser *parser, sk_access_change *change) {
    change->apply = sk_create_schema_for;
    change->if_exists = sk_accept(&parser->tokens, "if not exists");
    if (!sk_peek(parser->tokens, "authorization"))
        change->name = sk_accept_name(parser->arena, &parser->tokens, false);
    return sk_expect(&parser->tokens, "authorization", parser->error) &&
           sk_parse_role(parser, &change->grantees);
}

bool sk_parse_reassign_owned(sk_parser *parser, sk_access_change *change) {
    change->apply = sk_reassign_owned;
    return sk_parse_roles(parser, &change->roles) && sk_expect(&parser->tokens, "to", parser->error) &&
           sk_parse_role(parser, &change->grantees);
}

bool sk_parse_drop_owned(sk_parser *parser, sk_access_change *change) {
    change->apply = sk_drop_owned;
    if (!sk_parse_roles(parser, &change->roles))
        return false;
    parse_cascade(parser, change);
    return true;
}
