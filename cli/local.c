/* skein local: a coordinator and workers, as child processes, over one folder or one prefix of a store. */
#include "cli/children.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/script.h"
#include "cli/stores.h"

#include "skein/machine.h"
#include "skein/object.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 256,
    ROUNDS_OF_A_SLOW_START = 50,
    LONGEST_PAUSE_MILLISECONDS = 100
};

typedef struct {
    const sk_options *options;
    sk_arena *arena;
    const char *folder; /* NULL if it serves a store */
    sk_texts script;    /* the SQL to run; none to serve instead */
    sk_children *children;
    const char *listen; /* these three as the coordinator announced them */
    const char *cluster;
    const char *http;
    const char *conninfo;
} local_cluster;

static void add_flag(const local_cluster *local, sk_texts *arguments, const char *flag, const char *value) {
    if (!value)
        return;
    SK_PUSH(local->arena, *arguments, flag);
    SK_PUSH(local->arena, *arguments, value);
}

static void add_number(const local_cluster *local, sk_texts *arguments, const char *flag, uint64_t number) {
    if (number)
        add_flag(local, arguments, flag, sk_arena_format(local->arena, "%" PRIu64, number));
}

static const char *given_or(const local_cluster *local, const char *given, const char *serving,
                            const char *running) {
    return given ? given : local->script.count ? running : serving;
}

static sk_texts begin_arguments(const local_cluster *local, const char *command) {
    sk_texts arguments = {0};
    SK_PUSH(local->arena, arguments, command);
    add_flag(local, &arguments, "--log-level",
             given_or(local, local->options->log_level, "warning", "error"));
    add_flag(local, &arguments, "--log-format", local->options->log_format);
    return arguments;
}

static sk_texts coordinator_arguments(const local_cluster *local, int ready_descriptor) {
    const sk_options *options = local->options;
    sk_texts arguments = begin_arguments(local, "coordinator");
    add_flag(local, &arguments, "--listen",
             given_or(local, options->listen, "127.0.0.1:5433", "127.0.0.1:0"));
    add_flag(local, &arguments, "--cluster", "127.0.0.1:0");
    add_flag(local, &arguments, "--http", given_or(local, options->http, "127.0.0.1:0", "off"));
    add_flag(local, &arguments, "--iceberg-catalog", options->iceberg_catalog);
    add_flag(local, &arguments, "--state", options->state);
    /* It is one folder, so no digest is needed to know that equal paths are equal files. */
    add_flag(local, &arguments, "--placement", "shared");
    SK_EACH (store, options->stores)
        add_flag(local, &arguments, "--store", *store);
    add_flag(local, &arguments, "--warehouse", options->warehouse);
    add_flag(local, &arguments, "--tls-cert", options->security.certificate);
    add_flag(local, &arguments, "--tls-key", options->security.key);
    add_flag(local, &arguments, "--dialect", options->dialect);
    add_flag(local, &arguments, "--transactions", options->transactions);
    SK_EACH (folder, options->export_folders)
        add_flag(local, &arguments, "--export-to", *folder);
    add_number(local, &arguments, "--merge-seconds", options->merge_seconds);
    add_number(local, &arguments, "--max-queries", options->max_queries);
    add_number(local, &arguments, "--max-connections", options->max_connections);
    add_number(local, &arguments, "--query-log-size", options->query_log_size);
    add_flag(local, &arguments, "--query-log-age",
             sk_arena_format(local->arena, "%" PRIu64 "ms", options->query_log_age));
    add_number(local, &arguments, "--ready-fd", (uint64_t)ready_descriptor);
    if (options->security.allow_insecure)
        SK_PUSH(local->arena, arguments, "--allow-insecure-network");
    return arguments;
}

static bool read_addresses(local_cluster *local, int descriptor, sk_error *error) {
    char line[1024] = "";
    if (sk_children_wait(local->children, descriptor, -1, error) != SK_WAKE_READABLE)
        return false;
    /* The line comes in one write. Without it the coordinator has given up, and is saying why. */
    if (read(descriptor, line, sizeof line - 1) <= 0) {
        sk_children_wait(local->children, -1, -1, error);
        return false;
    }
    char *rest = sk_arena_text(local->arena, line);
    local->listen = strsep(&rest, " ");
    local->cluster = strsep(&rest, " ");
    local->http = strsep(&rest, "\n");
    /* Naming the mode keeps a PGSSLMODE that is meant for other servers out of it. */
    local->conninfo = sk_arena_format(local->arena, "postgresql://%s/skein?sslmode=prefer&gssencmode=disable",
                                      local->listen);
    return true;
}

static bool start_coordinator(local_cluster *local, sk_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return sk_fail_system(error, "cannot make a pipe");
    bool started = sk_children_start(local->children, "the coordinator",
                                     coordinator_arguments(local, ends[1]), ends[1], error);
    close(ends[1]);
    started = started && read_addresses(local, ends[0], error);
    close(ends[0]);
    return started;
}

static bool start_worker(local_cluster *local, uint32_t index, sk_error *error) {
    const sk_options *options = local->options;
    uint32_t cores = sk_machine_threads();
    uint32_t share = SK_MAX(cores / options->workers + (index < cores % options->workers), 1);
    const char *name = sk_arena_format(local->arena, "w%" PRIu32, index);
    sk_texts arguments = begin_arguments(local, "worker");
    add_flag(local, &arguments, "--name", name);
    add_flag(local, &arguments, "--data", local->folder);
    add_flag(local, &arguments, "--coordinator", local->cluster);
    add_number(local, &arguments, "--threads", options->threads ? options->threads : share);
    add_number(local, &arguments, "--memory",
               options->memory ? options->memory : sk_machine_memory_budget() / options->workers);
    if (options->spill)
        add_flag(local, &arguments, "--spill", sk_arena_format(local->arena, "%s/%s", options->spill, name));
    add_flag(local, &arguments, "--cache", options->cache);
    add_number(local, &arguments, "--cache-size", options->cache_size);
    if (options->no_page_cache)
        SK_PUSH(local->arena, arguments, "--no-page-cache");
    SK_EACH (conninfo, options->postgres)
        add_flag(local, &arguments, "--postgres", *conninfo);
    return sk_children_start(local->children, sk_arena_format(local->arena, "worker %s", name), arguments, -1,
                             error);
}

/* The state folder may remember a run with more workers, whose picture of the folder would go stale. */
static void forget_surplus_workers(const local_cluster *local, PGconn *connection) {
    bool forgotten = local->options->state != NULL;
    for (uint32_t index = local->options->workers; forgotten; index++) {
        PGresult *result =
            PQexec(connection, sk_arena_format(local->arena, "FORGET WORKER w%" PRIu32, index));
        forgotten = PQresultStatus(result) == PGRES_COMMAND_OK;
        PQclear(result);
    }
}

/* A worker waits for its database for as long as it takes, which a user at a terminal should not. */
static bool check_databases(const local_cluster *local, sk_error *error) {
    SK_EACH (conninfo, local->options->postgres) {
        PGconn *connection = sk_cli_connect(*conninfo, &(sk_options){0}, error);
        if (!connection)
            return sk_fail(error, SK_STATE_CONNECTION, "--postgres: %s", error->message);
        PQfinish(connection);
    }
    return true;
}

static bool wait_for_workers(local_cluster *local, PGconn *connection, sk_error *error) {
    for (int round = 1;; round++) {
        PGresult *result = PQexec(connection, "select name from skein.workers where state = 'up'");
        bool answered = PQresultStatus(result) == PGRES_TUPLES_OK || sk_cli_fail(error, connection, result);
        uint32_t up = (uint32_t)PQntuples(result);
        PQclear(result);
        if (!answered)
            return false;
        if (up >= local->options->workers)
            break;
        if (round == ROUNDS_OF_A_SLOW_START && !check_databases(local, error))
            return false;
        if (sk_children_wait(local->children, -1, SK_MIN(round, LONGEST_PAUSE_MILLISECONDS), error) !=
            SK_WAKE_TIMEOUT)
            return false;
    }
    forget_surplus_workers(local, connection);
    return true;
}

static bool start(local_cluster *local, sk_error *error) {
    sk_options_clear_environment();
    bool started = start_coordinator(local, error);
    for (uint32_t index = 0; started && index < local->options->workers; index++)
        started = start_worker(local, index, error);
    return started;
}

static bool run_script(local_cluster *local, sk_error *error) {
    PGconn *connection = sk_cli_connect(local->conninfo, local->options, error);
    if (!connection)
        return false;
    sk_script script = {connection, local->conninfo, local->options, local->children};
    bool done = wait_for_workers(local, connection, error);
    SK_EACH (sql, local->script)
        done = done && sk_script_run(&script, *sql, error);
    PQfinish(connection);
    return done;
}

static bool serve(local_cluster *local, sk_error *error) {
    /* If the state folder has users, this process has no password, and announces without waiting. */
    PGconn *connection = sk_cli_connect(local->conninfo, local->options, error);
    bool ready = !connection || wait_for_workers(local, connection, error);
    PQfinish(connection);
    if (!ready)
        return strcmp(error->sqlstate, SK_STATE_CANCELLED) == 0;
    uint32_t workers = local->options->workers;
    printf("Serving %s on %" PRIu32 " worker%s. Ctrl-C stops it.\n", local->options->operands.items[0],
           workers, workers == 1 ? "" : "s");
    printf("  psql postgresql://%s/skein\n", local->listen);
    if (strcmp(local->http, "off") != 0)
        printf("  %s://%s/\n", local->options->security.certificate ? "https" : "http", local->http);
    fflush(stdout);
    sk_children_revive(local->children);
    return sk_children_wait(local->children, -1, -1, error) == SK_WAKE_INTERRUPTED;
}

static bool check_folder(const char *path, sk_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return sk_fail_system(error, "cannot open the folder %s", path);
    if (S_ISDIR(status.st_mode))
        return true;
    sk_fail(error, SK_STATE_BAD_VALUE, "%s is not a folder", path);
    return sk_hint(error, "Give the folder that holds it: each file there is a table of the same name.");
}

static int check_usage(const sk_options *options, sk_error *error) {
    if (options->operands.count != 1)
        return sk_wrong_usage(error, "expected one folder of tables, or one s3:// URL");
    if (options->file && options->statements.count)
        return sk_wrong_usage(error, "give -c or -f, not both");
    if (options->settings.count && !options->file && !options->statements.count)
        return sk_wrong_usage(error, "--set needs -c or -f: a setting belongs to one session");
    if (options->workers > MOST_WORKERS)
        return sk_wrong_usage(error, "--workers takes at most %d", MOST_WORKERS);
    sk_settings settings;
    return sk_cli_settings(options, &settings, error) ? SK_EXIT_DONE : SK_EXIT_USAGE;
}

/* A coordinator waits for its store for as long as it takes, which a user at a terminal should not. */
static int check_stores(const sk_options *options, sk_error *error) {
    sk_store_options stores;
    const char *warehouse;
    if (!sk_cli_stores(options, &stores, &warehouse, error))
        return SK_EXIT_USAGE;
    SK_EACH (store, stores) {
        sk_object_listing listing;
        if (!sk_object_list(options->arena, store->url, false, NULL, &listing, error))
            return SK_EXIT_FAILED;
        if (listing.objects.count + listing.folders.count == 0 && !warehouse) {
            sk_fail(error, SK_STATE_BAD_VALUE, "there is nothing under %s/", store->url);
            sk_hint(error, "Give the prefix that holds the tables: each file or folder there is one.");
            return SK_EXIT_FAILED;
        }
    }
    return SK_EXIT_DONE;
}

int sk_command_local(const sk_options *given, sk_error *error) {
    sk_options own = *given;
    const sk_options *options = &own;
    if (check_usage(options, error) != SK_EXIT_DONE)
        return SK_EXIT_USAGE;
    const char *place = options->operands.items[0];
    const char *folder = sk_local_path(place);
    if (!folder)
        SK_PUSH(own.arena, own.stores, place);
    else if (!check_folder(folder, error))
        return SK_EXIT_FAILED;
    int status = check_stores(options, error);
    if (status != SK_EXIT_DONE)
        return status;
    local_cluster local = {
        .options = options, .arena = options->arena, .folder = folder, .script = options->statements};
    if (options->file) {
        const char *sql = sk_cli_read_text(local.arena, options->file, error);
        if (!sql)
            return SK_EXIT_FAILED;
        SK_PUSH(local.arena, local.script, sql);
    }
    local.children = sk_children_create(error);
    if (!local.children)
        return SK_EXIT_FAILED;
    bool done = start(&local, error) && (local.script.count ? run_script : serve)(&local, error);
    sk_children_destroy(local.children);
    return done ? SK_EXIT_DONE : SK_EXIT_FAILED;
}
