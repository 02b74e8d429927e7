#include "coordinator/statement/access.h"

#include "coordinator/roles/resource_group.h"
#include "coordinator/statement/access_grammar.h"
#include "coordinator/statement/set.h"
#include "coordinator/statement/write_plans.h"

#include <string.h>

/* ---- Grammar ---- */

typedef struct {
    const char *words;
    const char *tag;
    sk_access_parser *parse;
    const char *mark; /* NULL, or what must follow the name for it to be this form, and not one of DDL */
    sk_securable_kind on;
    bool secret; /* it may hold a password */
} access_form;

static const access_form FORMS[] = {
    {"create role", "CREATE ROLE", sk_parse_create_role, .secret = true},
    {"create group", "CREATE ROLE", sk_parse_create_role, .secret = true},
    {"create user", "CREATE ROLE", sk_parse_create_user, .secret = true},
    {"alter role", "ALTER ROLE", sk_parse_alter_role, .secret = true},
    {"alter user", "ALTER ROLE", sk_parse_alter_role, .secret = true},
    {"alter group", "ALTER ROLE", sk_parse_alter_group, .secret = true},
    {"drop role", "DROP ROLE", sk_parse_drop_role},
    {"drop user", "DROP ROLE", sk_parse_drop_role},
    {"drop group", "DROP ROLE", sk_parse_drop_role},
    {"create resource group", "CREATE RESOURCE GROUP", sk_parse_create_resource_group},
    {"alter resource group", "ALTER RESOURCE GROUP", sk_parse_alter_resource_group},
    {"drop resource group", "DROP RESOURCE GROUP", sk_parse_drop_resource_group},
    {"grant", "GRANT", sk_parse_grant},
    {"revoke", "REVOKE", sk_parse_grant},
    {"alter default privileges", "ALTER DEFAULT PRIVILEGES", sk_parse_default_privileges},
    {"reassign owned by", "REASSIGN OWNED", sk_parse_reassign_owned},
    {"drop owned by", "DROP OWNED", sk_parse_drop_owned},
    {"alter table", "ALTER TABLE", sk_parse_owner, "owner to", SK_ON_TABLE},
    {"alter view", "ALTER VIEW", sk_parse_owner, "owner to", SK_ON_TABLE},
    {"alter macro", "ALTER MACRO", sk_parse_owner, "owner to", SK_ON_MACRO},
    {"alter function", "ALTER FUNCTION", sk_parse_owner, "owner to", SK_ON_MACRO},
    {"alter schema", "ALTER SCHEMA", sk_parse_owner, "owner to", SK_ON_SCHEMA},
    {"create schema", "CREATE SCHEMA", sk_parse_authorization, "authorization"},
};

static bool has_mark(sk_tokens rest, const char *mark) {
    sk_tokens signature;
    SK_ACCEPT_ANY(&rest, "if exists", "if not exists");
    sk_accept(&rest, "only");
    for (bool more = !sk_peek(rest, mark); more && !sk_at_end(&rest); more = sk_accept(&rest, "."))
        rest.next++;
    sk_accept_group(&rest, &signature);
    return sk_accept(&rest, mark) && !sk_at_end(&rest);
}

static const access_form *accept_form(sk_tokens *tokens) {
    for (const access_form *form = FORMS; form != FORMS + SK_COUNT(FORMS); form++) {
        sk_tokens rest = *tokens;
        if (sk_accept(&rest, form->words) && (form->mark == NULL || has_mark(rest, form->mark))) {
            *tokens = rest;
            return form;
        }
    }
    return NULL;
}

bool sk_is_access_change(sk_tokens tokens) {
    return accept_form(&tokens) != NULL;
}

const sk_write_syntax *sk_parse_access_change(sk_parser *parser) {
    sk_error *error = parser->error;
    sk_access_change *change = SK_NEW(parser->arena, sk_access_change);
    change->revoke = sk_peek(parser->tokens, "revoke");
    const access_form *form = accept_form(&parser->tokens);
    change->on = form->on;
    *parser->command = (sk_command){.tag = form->tag};
    if (form->parse(parser, change) && sk_expect_end(&parser->tokens, error))
        return sk_arena_copy(parser->arena,
                             &(sk_write_syntax){SK_WRITE_ACCESS, parser->command->tag, .access = change},
                             sizeof(sk_write_syntax));
    /* The message is logged, and the token that it would quote may be the password. */
    if (form->secret && strcmp(error->sqlstate, SK_STATE_SYNTAX) == 0 && error->position > 0) {
        uint32_t position = error->position;
        sk_fail(error, SK_STATE_SYNTAX, "syntax error in %s", form->tag);
        error->position = position;
    }
    return NULL;
}

/* ---- Running ---- */

typedef struct {
    sk_access_edit edit;
    size_t described; /* how many of the targets have been looked at */
} access_run;

static sk_progress begin(sk_write_run *run, sk_error *error) {
    sk_session *session = run->session;
    access_run *self = run->own = SK_NEW(run->arena, access_run);
    self->edit = (sk_access_edit){&run->edit, run->rights, session->variables.login_role, session->user};
    SK_EACH (option, run->syntax->access->options)
        if (option->kind == SK_OPTION_RESOURCE_GROUP && option->text != NULL &&
            !sk_resource_group_find(run->edit.state, option->text, &(sk_resource_group){0}, error))
            return SK_FAILED;
    return SK_DONE;
}

/* A time zone that the engine does not know would keep the role from logging in. */
static sk_progress check_setting(sk_write_run *run, sk_error *error) {
    const sk_access_change *change = run->syntax->access;
    sk_variables changed = run->session->variables;
    if (change->value == NULL)
        return SK_DONE;
    return sk_variables_set(&changed, change->name, change->value, error)
               ? sk_session_check_zone(run->session, &changed, error)
               : SK_FAILED;
}

static bool names_columns(const sk_access_change *change) {
    bool found = false;
    SK_EACH (item, change->privileges)
        found |= item->columns.count > 0;
    return found;
}

static sk_progress describe_views(sk_write_run *run, sk_error *error) {
    const sk_access_change *change = run->syntax->access;
    access_run *self = run->own;
    for (; names_columns(change) && self->described < change->targets.count; self->described++) {
        sk_entry view;
        if (!sk_find_entry(&run->edit, SK_SUBJECT_VIEW, change->targets.items[self->described], &view, error))
            return SK_FAILED;
        if (view.object == NULL)
            continue;
        if (run->job == NULL) {
            sk_buffer sql = {0};
            sk_buffer_add_text(&sql, "FROM ");
            sk_buffer_add_qualified(&sql, view.schema, view.name);
            sk_start_binding(run, (sk_job_request){SK_JOB_BIND, .sql = sk_buffer_finish(&sql, run->arena),
                                                   .reads.unchecked = true});
        }
        sk_progress progress = sk_await_binding(run, error);
        if (progress != SK_DONE)
            return progress;
        SK_PUSH(run->arena, self->edit.views,
                (sk_described_view){view.schema, view.name,
                                    sk_columns_copy(run->arena, sk_bound_statement(run)->columns)});
        sk_job_release(&run->job);
    }
    return SK_DONE;
}

static bool gives_password(const sk_access_change *change) {
    bool found = false;
    SK_EACH (option, change->options)
        found |= option->kind == SK_OPTION_PASSWORD && option->text != NULL;
    return found;
}

static sk_progress apply(sk_write_run *run, sk_error *error) {
    const sk_access_change *change = run->syntax->access;
    sk_access_edit *edit = &((access_run *)run->own)->edit;
    bool was_guarded = sk_some_administrator_has_password(run->edit.state, true);
    edit->error = error;
    if (!change->apply(edit, change))
        return SK_FAILED;
    if ((was_guarded || gives_password(change)) && !sk_some_administrator_has_password(run->edit.state, true))
        sk_access_warn(edit, "01000",
                       "no administrator has a password, so logins on loopback are asked for none");
    for (size_t i = 0; i < edit->warnings.count; i += 2)
        sk_session_notice(run->session, "WARNING", edit->warnings.items[i], edit->warnings.items[i + 1]);
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {begin, check_setting, describe_views, apply, NULL};

const sk_write_plan sk_access_plan = {STEPS};
