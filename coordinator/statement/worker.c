/* DRAIN, RESUME and FORGET WORKER. */
#include "coordinator/statement/kinds.h"

#include "coordinator/cluster/membership.h"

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

static sk_progress run_drain(sk_portal *portal, sk_error *error) {
    return sk_done_if(
        sk_membership_drain(portal->session->backend->membership, portal->command.name, true, error));
}

static sk_progress run_resume(sk_portal *portal, sk_error *error) {
    return sk_done_if(
        sk_membership_drain(portal->session->backend->membership, portal->command.name, false, error));
}

static sk_progress run_forget(sk_portal *portal, sk_error *error) {
    return sk_done_if(
        sk_membership_forget(portal->session->backend->membership, portal->command.name, error));
}

const sk_syntax sk_worker_syntax[] = {
    {"drain worker", "DRAIN WORKER", parse_worker, run_drain},
    {"resume worker", "RESUME WORKER", parse_worker, run_resume},
    {"forget worker", "FORGET WORKER", parse_worker, run_forget},
    {0},
};
