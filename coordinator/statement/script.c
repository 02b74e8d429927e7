#include "coordinator/statement/script.h"

#include "coordinator/statement/execute.h"

#include <string.h>

/* Gives false only for a syntax error. Anything else that is wrong with a statement is for its own turn. */
static bool add_query(sk_arena *arena, sk_session *session, sk_bytes statement, uint32_t before,
                      sk_script_queries *queries, sk_error *error) {
    sk_portal *portal =
        sk_portal_open(session, NULL, (const char *)statement.data, statement.size, before, error);
    if (portal == NULL)
        return strcmp(error->sqlstate, SK_STATE_SYNTAX) != 0;
    const sk_write_syntax *write = portal->command.write;
    sk_tokens query = write == NULL ? portal->command.query : write->query;
    if (query.text != NULL && (write == NULL || write->kind != SK_WRITE_CREATE_MACRO) &&
        (write == NULL || !sk_peek(query, "values")))
        SK_PUSH(arena, *queries,
                (sk_script_query){sk_render(arena, query, SIZE_MAX),
                                  before + sk_count_characters(query.text, query.next->start)});
    sk_portal_close(portal);
    return true;
}

static bool start_check(sk_session *session, const char *script, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_script_queries queries = {0};
    uint32_t characters = 0;
    bool ok = true;
    for (uint32_t start = 0, end = 0, counted = 0; ok && sk_next_statement(script, &start, &end);
         counted = start) {
        characters += sk_count_characters(script + counted, start - counted);
        ok = add_query(arena, session, (sk_bytes){(const uint8_t *)script + start, end - start}, characters,
                       &queries, error);
    }
    if (ok && queries.count > 0)
        session->current.job = sk_job_start(
            session, (sk_job_request){SK_JOB_PARSE, &session->variables, "", .queries = queries});
    sk_arena_destroy(arena);
    return ok;
}

static bool has_several_statements(const char *script) {
    uint32_t start = 0;
    uint32_t end = 0;
    size_t count = 0;
    while (count < 2 && strchr(script + end, ';') != NULL && sk_next_statement(script, &start, &end))
        count++;
    return count == 2;
}

sk_progress sk_check_script(sk_session *session, const char *script, sk_error *error) {
    if (session->current.job == NULL && has_several_statements(script) &&
        !start_check(session, script, error))
        return SK_FAILED;
    sk_progress progress = session->current.job != NULL ? sk_job_wait(session->current.job, error) : SK_DONE;
    if (progress != SK_WAITING)
        sk_job_release(&session->current.job);
    return progress;
}
