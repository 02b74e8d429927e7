/* DRAIN, RESUME, FORGET and ACCEPT WORKER. */
#include "coordinator/statement/kinds.h"

#include "coordinator/session/identity.h"
#include "coordinator/source/members.h"
#include "coordinator/statement/change.h"
#include "coordinator/storage/copies.h"

/* A name such as node-1.example need not be quoted: it is all the tokens that touch each other. */
static bool parse_worker(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    const sk_token *first = tokens->next;
    parser->command->name = sk_accept_value(parser->arena, tokens);
    if (parser->command->name == NULL) {
        return sk_fail_syntax(tokens, parser->error);
    }
    while (!sk_at_end(tokens) && tokens->next->start == tokens->next[-1].end) {
        tokens->next++;
    }
    if (tokens->next != first + 1) {
        size_t length = tokens->next[-1].end - first->start;
        parser->command->name = sk_arena_text_n(parser->arena, tokens->text + first->start, length);
    }
    return true;
}

static sk_progress change_member(sk_portal *portal, sk_member_action action, sk_error *error) {
    sk_session *session = portal->session;
    if (session->current.change == NULL) {
        if (!sk_session_require_administrator(session, portal->command.tag, error)) {
            return SK_FAILED;
        }
        sk_member_change(session->backend->workers, portal->command.name, action, sk_pending_finish,
                         sk_pending_begin(session));
    }
    return sk_pending_await(session, error);
}

/* Queries stop using a worker as soon as it drains, so its written files are copied before that. */
static sk_progress run_drain(sk_portal *portal, sk_error *error) {
    sk_session *session = portal->session;
    if (portal->step == 0) {
        if (session->current.change == NULL) {
            if (!sk_session_require_administrator(session, portal->command.tag, error)) {
                return SK_FAILED;
            }
            sk_copies_evacuate(session->backend->copies, portal->command.name, sk_pending_finish,
                               sk_pending_begin_detachable(session));
        }
        sk_progress progress = sk_pending_await(session, error);
        if (progress == SK_WAITING) {
            return progress;
        }
        if (progress == SK_FAILED) {
            sk_session_notice(session, "WARNING", "01000", error->message);
        }
        portal->step++;
    }
    return change_member(portal, SK_MEMBER_DRAIN, error);
}

static sk_progress run_resume(sk_portal *portal, sk_error *error) {
    return change_member(portal, SK_MEMBER_RESUME, error);
}

static sk_progress run_forget(sk_portal *portal, sk_error *error) {
    return change_member(portal, SK_MEMBER_FORGET, error);
}

static sk_progress run_accept(sk_portal *portal, sk_error *error) {
    return change_member(portal, SK_MEMBER_ACCEPT, error);
}

const sk_syntax sk_worker_syntax[] = {
    {"drain worker", "DRAIN WORKER", parse_worker, run_drain},
    {"resume worker", "RESUME WORKER", parse_worker, run_resume},
    {"forget worker", "FORGET WORKER", parse_worker, run_forget},
    {"accept worker", "ACCEPT WORKER", parse_worker, run_accept},
    {0},
};
