#include "cli/script.h"

#include "cli/printer.h"
#include "skein/units.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PROGRESS_AFTER_MICROSECONDS = 500000,
    PROGRESS_EVERY_MICROSECONDS = 200000,
    BAR_WIDTH = 30
};

typedef struct {
    const sk_script *script;
    sk_printer *printer;
    bool wants_progress;
    bool showing_progress;
    uint64_t began;
    uint64_t next_progress;
    long bar_length;
    PGconn *monitor; /* opened when progress is first shown */
} script_run;

static void hide_progress(script_run *run) {
    if (run->showing_progress)
        fputs("\r\033[K", stderr);
    run->showing_progress = false;
}

static void show_progress(script_run *run) {
    uint64_t now = sk_monotonic_microseconds();
    if (!run->wants_progress || now < run->next_progress)
        return;
    run->next_progress = now + PROGRESS_EVERY_MICROSECONDS;
    sk_error ignored;
    if (!run->monitor)
        run->monitor = sk_cli_connect(run->script->conninfo, run->script->options, &ignored);
    PGresult *result = PQexec(
        run->monitor, "select tasks_done, tasks from skein.queries where state = 'running' order by id");
    if (PQntuples(result) > 0) {
        long done = strtol(PQgetvalue(result, 0, 0), NULL, 10);
        long tasks = strtol(PQgetvalue(result, 0, 1), NULL, 10);
        /* More tasks are planned as the query runs, and the bar should not shrink then. */
        run->bar_length = SK_MAX(run->bar_length, done * BAR_WIDTH / (tasks + 1));
        char bar[BAR_WIDTH + 1] = "";
        for (long i = 0; i < BAR_WIDTH; i++)
            bar[i] = i < run->bar_length ? '#' : '.';
        fprintf(stderr, "\r[%s] %ld of %ld tasks, %.1f s\033[K", bar, done, tasks,
                (double)(now - run->began) / 1e6);
        run->showing_progress = true;
    }
    PQclear(result);
}

static void print_notice(void *context, const char *message) {
    if (context)
        hide_progress(context);
    fputs(message, stderr);
}

/* Waits until the connection has read more. */
static bool receive(script_run *run, sk_error *error) {
    PGconn *connection = run->script->connection;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        /* A reader such as head has seen enough, which needs no message. */
        return errno != EPIPE && sk_fail_system(error, "cannot write the result");
    }
    sk_wake wake;
    do {
        show_progress(run);
        int patience = run->wants_progress ? PROGRESS_EVERY_MICROSECONDS / 1000 : -1;
        wake = sk_children_wait(run->script->children, PQsocket(connection), patience, error);
    } while (wake == SK_WAKE_TIMEOUT);
    return wake == SK_WAKE_READABLE && (PQconsumeInput(connection) || sk_cli_fail(error, connection, NULL));
}

/* Progress would be mixed into rows that go to the same terminal. */
static void make_room_for_rows(script_run *run, bool printing) {
    if (run->next_progress == UINT64_MAX && !printing)
        run->next_progress = sk_monotonic_microseconds() + PROGRESS_AFTER_MICROSECONDS;
    if (printing && run->wants_progress && run->next_progress != UINT64_MAX && isatty(STDOUT_FILENO)) {
        hide_progress(run);
        run->next_progress = UINT64_MAX;
    }
}

static bool copy_out(script_run *run, sk_error *error) {
    for (;;) {
        char *bytes = NULL;
        int size = PQgetCopyData(run->script->connection, &bytes, 1);
        if (size < 0)
            return true; /* the next result says how it ended */
        if (size == 0 && !receive(run, error))
            return false;
        if (size > 0)
            fwrite(bytes, 1, (size_t)size, stdout);
        PQfreemem(bytes);
    }
}

static bool handle_result(script_run *run, PGresult *result, sk_error *error) {
    ExecStatusType status = PQresultStatus(result);
    make_room_for_rows(run, status == PGRES_SINGLE_TUPLE || status == PGRES_COPY_OUT);
    if (status != PGRES_SINGLE_TUPLE) {
        hide_progress(run);
        run->bar_length = 0;
    }
    switch (status) {
    case PGRES_SINGLE_TUPLE:
        sk_printer_add(run->printer, result);
        return true;
    case PGRES_TUPLES_OK:
        sk_printer_add(run->printer, result);
        sk_printer_finish(run->printer);
        return true;
    case PGRES_COPY_OUT:
        return copy_out(run, error);
    case PGRES_COMMAND_OK:
        if (isatty(STDOUT_FILENO))
            puts(PQcmdStatus(result));
        return true;
    case PGRES_EMPTY_QUERY:
        return true;
    default:
        fflush(stdout);
        fputs(PQresultErrorMessage(result), stderr);
        return false;
    }
}

static bool handle_results(script_run *run, sk_error *error) {
    PGconn *connection = run->script->connection;
    for (;;) {
        while (PQisBusy(connection)) {
            if (!receive(run, error))
                return false;
        }
        PGresult *result = PQgetResult(connection);
        if (!result)
            return true;
        bool handled = handle_result(run, result, error);
        PQclear(result);
        if (!handled)
            return false;
    }
}

static void cancel(PGconn *connection) {
    char ignored[256];
    PGcancel *request = PQgetCancel(connection);
    if (request)
        PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
}

bool sk_script_run(const sk_script *script, const char *sql, sk_error *error) {
    signal(SIGPIPE, SIG_IGN);
    if (!PQsendQuery(script->connection, sql) || !PQsetSingleRowMode(script->connection))
        return sk_cli_fail(error, script->connection, NULL);
    uint64_t now = sk_monotonic_microseconds();
    script_run run = {
        .script = script,
        .printer = sk_printer_create(script->options->format, stdout),
        .wants_progress = isatty(STDERR_FILENO),
        .began = now,
        .next_progress = now + PROGRESS_AFTER_MICROSECONDS,
    };
    PQsetNoticeProcessor(script->connection, print_notice, &run);
    bool done = handle_results(&run, error);
    hide_progress(&run);
    if (!done && strcmp(error->sqlstate, SK_STATE_CANCELLED) == 0)
        cancel(script->connection);
    PQsetNoticeProcessor(script->connection, print_notice, NULL);
    PQfinish(run.monitor);
    sk_printer_destroy(run.printer);
    return done;
}
