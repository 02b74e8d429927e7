/*
 * A whole session, fed over a socket pair: framing, login, the lexer, commands, parameters, portals and COPY.
 * The coordinator is real but for its jobs, which are answered here, so that the time is not spent in DuckDB.
 */
#include "coordinator/coordinator.h"
#include "coordinator/statement/portal.h"
#include "coordinator/wire/clients.h"
#include "skein/log.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct sk_bind_job {
    sk_job_result result;
    sk_error error;
};

sk_bind_job *sk_job_start(sk_session *session, sk_job_request request) {
    static sk_field field = {"a", SK_OID_TEXT, -1, -1};
    static sk_column column = {"a", "VARCHAR"};
    static const sk_statement statement = {
        .fields = {&field, 1, 1}, .columns = {&column, 1, 1}, .local = true};
    static uint32_t type = SK_OID_INT4;
    static const char ROWS[] = "D\0\0\0\x0e\0\1\0\0\0\4a,\"\nD\0\0\0\x0a\0\1\xff\xff\xff\xff";
    sk_bind_job *job = sk_allocate(sizeof *job);
    job->result = (sk_job_result){.bound.statement = &statement, .fields = statement.fields};
    job->result.parameter_types = (sk_numbers){&type, request.kind == SK_JOB_INFER};
    const sk_portal *portal = session->current.portal;
    if (strchr(request.sql, '!') != NULL ||
        (portal != NULL && portal->command.tag != NULL && strcmp(portal->command.tag, "CREATE VIEW") == 0)) {
        sk_fail(&job->error, SK_STATE_SYNTAX, "refused");
        job->error.position = (uint32_t)strcspn(request.sql, "!") + 1;
    } else if (request.kind == SK_JOB_RUN) {
        sk_buffer_add(&job->result.rows, ROWS, sizeof ROWS - 1);
        job->result.count = 2;
        job->result.ran = true;
    }
    return job;
}

sk_progress sk_job_wait(const sk_bind_job *job, sk_error *error) {
    *error = job->error;
    return sk_done_if(error->kind == SK_ERROR_NONE);
}

sk_job_result *sk_job_result_of(sk_bind_job *job) {
    return &job->result;
}

void sk_job_release(sk_bind_job **owner) {
    if (*owner != NULL) {
        sk_buffer_free(&(*owner)->result.rows);
        free(*owner);
        *owner = NULL;
    }
}

static const sk_coordinator_options options = {.listen = "127.0.0.1:0",
                                               .cluster = "127.0.0.1:0",
                                               .query_log_bytes = 1 << 20,
                                               .query_log_milliseconds = 1000};
static sk_coordinator coordinator = {.options = &options};

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    (void)arguments;
    sk_error error;
    sk_log_configure("fuzz", SK_LOG_ERROR, false);
    coordinator.loop = sk_loop_create();
    coordinator.pool = sk_pool_create(coordinator.loop, 1);
    if (!sk_coordinator_build(&coordinator, &error)) {
        sk_log(SK_LOG_ERROR, 0, "%s", error.message);
        abort();
    }
    return 0;
}

static void converse(const sk_buffer *input) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
        write(ends[0], input->data, input->size) < 0) {
        abort();
    }
    shutdown(ends[0], SHUT_WR);
    sk_clients_adopt(coordinator.clients, ends[1]);
    char answer[1 << 16];
    do {
        event_base_loop(sk_loop_base(coordinator.loop), EVLOOP_NONBLOCK);
    } while (recv(ends[0], answer, sizeof answer, 0) > 0);
    close(ends[0]);
    do {
        event_base_loop(sk_loop_base(coordinator.loop), EVLOOP_NONBLOCK);
    } while (sk_pool_wait(coordinator.pool));
}

static void authenticate(const uint8_t *data, size_t size) {
    sk_arena *arena = sk_arena_create();
    char *second = sk_arena_text_n(arena, (const char *)data, size);
    const char *first = strsep(&second, "\n");
    sk_scram scram = {0};
    sk_error error;
    sk_verifier_parse(first, &scram.verifier);
    if (sk_scram_challenge(&scram, arena, first, &error) != NULL && second != NULL &&
        sk_scram_verify(&scram, arena, sk_arena_format(arena, "%s%s", scram.expected, second)) != NULL) {
        abort();
    }
    sk_arena_destroy(arena);
}

/*
 * The first byte chooses: R for raw bytes from the start, S for a SCRAM exchange, and anything else for
 * messages after a login. Those end at a record separator instead of having a length, which a mutation would
 * break.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char STARTUP[] = "\0\0\0\x10\0\3\0\0user\0u\0";
    if (size < 2) {
        return 0;
    }
    sk_buffer input = {0};
    if (data[0] == 'S') {
        authenticate(data + 1, size - 1);
    } else if (data[0] == 'R') {
        sk_buffer_add(&input, data + 1, size - 1);
    } else {
        sk_buffer_add(&input, STARTUP, sizeof STARTUP);
        for (size_t at = 1, length; at < size; at += length + 2) {
            const uint8_t *end = memchr(data + at + 1, 0x1E, size - at - 1);
            length = (size_t)((end != NULL ? end : data + size) - (data + at + 1));
            sk_buffer_add(&input, data + at, 1);
            sk_wire_add(&input, length + 4, 4);
            sk_buffer_add(&input, data + at + 1, length);
        }
    }
    if (input.size > 0) {
        converse(&input);
    }
    sk_buffer_free(&input);
    return 0;
}
