#include "coordinator/statement/write.h"

#include "coordinator/catalog/model/merge.h"
#include "coordinator/roles/ownership.h"
#include "coordinator/session/scope.h"
#include "coordinator/statement/access.h"
#include "coordinator/statement/isolation.h"
#include "coordinator/statement/write_plans.h"
#include "coordinator/write/parse.h"

#include <string.h>

enum {
    MOST_ATTEMPTS = 100,
    MOST_NOTICES = 100,
};

static const sk_write_plan *const PLANS[] = {
    [SK_WRITE_INSERT] = &sk_insert_plan,         [SK_WRITE_UPDATE] = &sk_modify_plan,
    [SK_WRITE_DELETE] = &sk_modify_plan,         [SK_WRITE_MERGE] = &sk_modify_plan,
    [SK_WRITE_TRUNCATE] = &sk_catalog_plan,      [SK_WRITE_COPY_FROM] = &sk_load_plan,
    [SK_WRITE_EXPORT] = &sk_export_plan,         [SK_WRITE_CREATE_TABLE] = &sk_create_table_plan,
    [SK_WRITE_CREATE_VIEW] = &sk_define_plan,    [SK_WRITE_CREATE_MACRO] = &sk_define_plan,
    [SK_WRITE_CREATE_SCHEMA] = &sk_catalog_plan, [SK_WRITE_CREATE_INDEX] = &sk_catalog_plan,
    [SK_WRITE_DROP] = &sk_catalog_plan,          [SK_WRITE_ALTER] = &sk_alter_plan,
    [SK_WRITE_COMMENT] = &sk_catalog_plan,       [SK_WRITE_VACUUM] = &sk_vacuum_plan,
    [SK_WRITE_REBALANCE] = &sk_rebalance_plan,   [SK_WRITE_ACCESS] = &sk_access_plan,
    [SK_WRITE_ANALYZE] = &sk_analyze_plan,
};

typedef struct {
    sk_write_run run;
    const sk_write_plan *plan;
    unsigned attempts;
    bool commits; /* as soon as it has run */
    bool alone;   /* and it is all that the transaction holds */
} write_command;

static void release_command(void *context) {
    sk_write_run_clear(&((write_command *)context)->run);
}

static write_command *command_of(sk_portal *portal) {
    if (portal->work == NULL) {
        write_command *command = portal->work = SK_NEW(portal->arena, write_command);
        portal->release_work = release_command;
        command->run = (sk_write_run){portal, portal->session, portal->arena, portal->command.write};
        command->plan = PLANS[portal->command.write->kind];
    }
    return portal->work;
}

static void begin_edit(write_command *command, sk_catalog_state *state, const sk_cluster *snapshot) {
    sk_write_run *run = &command->run;
    run->edit = (sk_edit){run->arena, state, snapshot,
                          sk_session_scope(run->arena, run->session, &run->session->variables)};
    command->plan = sk_iceberg_plan(run) ?: PLANS[run->syntax->kind];
}

/* Its table is one of the Iceberg catalog's. */
static bool is_remote(const write_command *command) {
    return command->plan != PLANS[command->run.syntax->kind];
}

static bool begin(write_command *command, sk_error *error) {
    sk_write_run *run = &command->run;
    sk_session *session = run->session;
    if (!command->plan->reads_only && !sk_session_may_write(session, error))
        return false;
    command->commits = !sk_variables_transactional(&session->variables) ||
                       (session->status == SK_IDLE && session->current.ends_transaction);
    command->alone = command->commits && !sk_session_has_changes(session);
    run->transaction = sk_session_transaction(session, error);
    const sk_cluster *snapshot = run->transaction != NULL ? sk_transaction_snapshot(run->transaction) : NULL;
    if (snapshot == NULL)
        return false;
    begin_edit(command, sk_transaction_state(run->transaction), snapshot);
    run->privileges = sk_session_privileges(session, snapshot);
    run->rights = sk_rights_of(run->arena, &run->privileges, &run->edit.scope, session->variables.role);
    return sk_authorize_write(&run->edit, &run->rights, run->syntax, is_remote(command), error);
}

static sk_progress take_steps(write_command *command, sk_error *error) {
    sk_write_run *run = &command->run;
    while (!run->finished) {
        if (run->transaction == NULL && !begin(command, error))
            return SK_FAILED;
        size_t step = run->next_step++;
        sk_progress progress = command->plan->steps[step](run, error);
        if (progress != SK_DONE) {
            run->next_step = step;
            return progress;
        }
        if (run->stale)
            sk_write_run_clear(run);
        run->finished |= command->plan->steps[run->next_step] == NULL;
        if (run->finished)
            sk_record_write(&run->edit, run->rights.role, run->syntax, is_remote(command));
    }
    return SK_DONE;
}

static void send_notices(const write_command *command) {
    const sk_write_run *run = &command->run;
    sk_texts notices = run->edit.notices;
    for (size_t i = 0; i < SK_MIN(notices.count, MOST_NOTICES); i++)
        sk_session_notice(run->session, "NOTICE",
                          strstr(notices.items[i], "already exists") != NULL ? "42P07" : "00000",
                          notices.items[i]);
    if (!sk_catalog_is_durable(run->session->backend->catalog) && !command->plan->reads_only &&
        !is_remote(command) &&
        (run->syntax->kind == SK_WRITE_CREATE_TABLE || run->syntax->kind == SK_WRITE_CREATE_VIEW ||
         run->syntax->kind == SK_WRITE_INSERT) &&
        !run->syntax->temporary)
        sk_session_notice(run->session, "NOTICE", "00000",
                          "the coordinator has no --state folder, so this lasts only while the cluster runs");
}

/* A statement that is a transaction by itself is run again after a conflict, since nobody has seen its
 * outcome. */
static sk_progress run_write(sk_portal *portal, sk_error *error) {
    write_command *command = command_of(portal);
    sk_session *session = portal->session;
    for (;;) {
        sk_progress progress = take_steps(command, error);
        if (progress == SK_DONE && command->commits)
            progress = sk_session_commit(session, error);
        if (progress == SK_DONE) {
            send_notices(command);
            session->writes += command->commits && !command->plan->reads_only;
            sk_write_run_clear(&command->run);
        }
        if (progress != SK_FAILED || strcmp(error->sqlstate, SK_STATE_SERIALIZATION) != 0 ||
            !command->alone || command->plan->unrepeatable || ++command->attempts == MOST_ATTEMPTS)
            return progress;
        *error = (sk_error){0};
        sk_write_run_clear(&command->run);
        sk_session_abort(session);
    }
}

static const char *compose(sk_portal *portal, const sk_cluster **snapshot, sk_error *error) {
    write_command *command = command_of(portal);
    const sk_cluster *seen = sk_session_snapshot(portal->session, error);
    if (seen == NULL)
        return NULL;
    sk_catalog_state state = sk_state_copy(sk_snapshot_state(seen));
    begin_edit(command, &state, seen);
    const char *sql = command->plan->compose(&command->run, snapshot, error);
    sk_write_run_clear(&command->run);
    sk_state_clear(&state);
    return sql;
}

bool sk_is_write_command(sk_tokens tokens) {
    return sk_is_access_change(tokens) || sk_is_write(tokens);
}

bool sk_parse_write(sk_parser *parser) {
    const sk_write_syntax *syntax = sk_is_access_change(parser->tokens)
                                        ? sk_parse_access_change(parser)
                                        : sk_write_parse(parser->arena, parser->tokens, parser->error);
    if (syntax == NULL)
        return false;
    bool composes =
        PLANS[syntax->kind]->compose != NULL && (syntax->query.text != NULL || syntax->clauses.count > 0);
    *parser->command = (sk_command){
        .run = run_write, .tag = syntax->tag, .write = syntax, .compose = composes ? compose : NULL};
    return syntax->kind != SK_WRITE_COPY_FROM ||
           sk_copy_parse(parser->arena, syntax->options, &parser->command->copy, parser->error);
}
