/* Starts a worker's parts, runs its loop, and stops them. */
#include "skein/file.h"
#include "skein/http.h"
#include "skein/log.h"
#include "skein/machine.h"
#include "skein/units.h"
#include "worker/execution/decompression.h"
#include "worker/process.h"
#include "worker/queries.h"
#include "worker/source/folder/formats.h"
#include "worker/uplink.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_MEMORY = 32 << 20,
    ENGINE_PERCENT = 70,     /* of --memory; exchanges and CTEs have the rest */
    PAGE_CACHE_PERCENT = 20, /* likewise, out of that rest */
    DISK_THREADS = 2,
};

/* ---- Giving memory back ---- */

static void trim(void *context) {
    const sk_worker *worker = context;
    sk_budget_trim(worker->executor.budget);
    sk_engine_trim(worker->executor.engine);
    sk_release_free_pages();
}

static void empty_page_cache(void *context) {
    const sk_worker *worker = context;
    sk_budget_recall(worker->executor.budget);
    sk_release_free_pages();
}

static void run_if_idle(sk_worker *worker, void (*work)(void *context)) {
    if (LIST_EMPTY(&worker->queries) && worker->task_count == 0)
        sk_pool_submit(worker->transport.disk, work, NULL, worker);
}

static void on_idle(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    run_if_idle(context, trim);
}

static void on_long_idle(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    run_if_idle(context, empty_page_cache);
}

/* ---- Starting ---- */

static bool start_engine(sk_worker *worker, sk_error *error) {
    const sk_worker_options *options = &worker->options;
    sk_executor *executor = &worker->executor;
    sk_engine_options engine = {options->threads, options->memory / 100 * ENGINE_PERCENT,
                                worker->scratch.path};
    executor->budget = sk_budget_create(options->memory - engine.memory, worker->scratch.path);
    if (!options->no_page_cache)
        worker->page_cache =
            sk_page_cache_create(executor->budget, options->memory / 100 * PAGE_CACHE_PERCENT);
    sk_decompress_through(worker->page_cache);
    executor->engine = sk_engine_open(&engine, error);
    if (executor->engine == NULL)
        return false;
    sk_ceiling_set(&worker->ceiling, options->memory, executor->budget);
    executor->runner = sk_runner_create(executor->loop, options->threads, &worker->ceiling.guard);
    sk_runner_attach(executor->runner, sk_engine_database(executor->engine));
    return true;
}

static bool listens_everywhere(const char *address) {
    return strncmp(address, "0.0.0.0:", 8) == 0 || strncmp(address, "[::]:", 5) == 0;
}

/* This machine's address on the way to the coordinator, with a port given as ":PORT". */
static const char *own_address(sk_worker *worker, const char *port, sk_error *error) {
    char *host = sk_process_host_towards(worker->options.coordinators.items[0], error);
    const char *address = host == NULL ? NULL : sk_arena_format(worker->arena, "%s%s", host, port);
    free(host);
    return address;
}

static bool start_transport(sk_worker *worker, sk_error *error) {
    sk_worker_options *options = &worker->options;
    sk_loop *loop = worker->executor.loop;
    worker->transport = (sk_transport){loop, sk_pool_create(loop, DISK_THREADS), worker->credentials,
                                       worker->executor.budget};
    worker->fetcher = sk_fetcher_create(&worker->transport);
    if (options->listen == NULL && (options->listen = own_address(worker, ":0", error)) == NULL)
        return false;
    worker->server =
        sk_server_create(&worker->transport, options->listen, sk_worker_find_output, worker, error);
    if (worker->server == NULL)
        return false;
    const char *bound = sk_server_address(worker->server);
    if (options->advertise == NULL)
        options->advertise =
            listens_everywhere(bound) ? own_address(worker, strrchr(bound, ':'), error) : bound;
    return options->advertise != NULL;
}

static void send_note(void *context, sk_bytes note) {
    const sk_worker *worker = context;
    struct evbuffer *payload = evbuffer_new();
    evbuffer_add(payload, note.data, note.size);
    sk_worker_tell(worker, &(sk_message){.kind = SK_MESSAGE_NOTE}, payload);
    evbuffer_free(payload);
}

static bool start_sources(sk_worker *worker, sk_error *error) {
    sk_executor *executor = &worker->executor;
    sk_source_options options = {.worker = worker->options.name,
                                 .data = worker->options.data,
                                 .scratch =
                                     sk_arena_format(worker->arena, "%s/sources", worker->scratch.path),
                                 .postgres = worker->options.postgres,
                                 .send = send_note,
                                 .context = worker};
    if (!sk_folder_create(options.scratch, 0700, error))
        return false;
    sk_objects_options objects = {options.worker, options.scratch, worker->options.cache,
                                  worker->options.cache_size, worker->options.memory};
    options.objects = executor->objects =
        sk_objects_create(sk_engine_database(executor->engine), &objects, error);
    if (executor->objects == NULL)
        return false;
    executor->sources =
        sk_sources_create(executor->loop, sk_engine_database(executor->engine), &options, error);
    return executor->sources != NULL && sk_formats_register(sk_engine_database(executor->engine), error) &&
           sk_sources_start_writing(executor->sources, error);
}

static void on_peer_message(void *files, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    (void)payload;
    if (message->kind == SK_MESSAGE_FILE_REQUEST && message->file_request.action == SK_FILE_READ)
        sk_file_server_receive(files, link, message);
}

static void on_peer_closed(void *files, sk_link *link, const sk_error *error) {
    (void)error;
    sk_file_server_forget(files, link);
}

static void start_file_server(sk_worker *worker) {
    static const sk_link_handlers HANDLERS = {on_peer_message, on_peer_closed};
    worker->files =
        sk_file_server_create(worker->executor.loop, worker->credentials, worker->executor.sources);
    sk_server_share(worker->server, &HANDLERS, worker->files);
}

static bool start(sk_worker *worker, sk_error *error) {
    sk_worker_options *options = &worker->options;
    options->threads = options->threads > 0 ? options->threads : sk_machine_threads();
    options->memory = options->memory > 0 ? options->memory : sk_machine_memory_budget();
    if (options->memory < LEAST_MEMORY)
        return sk_fail(error, SK_STATE_BAD_VALUE, "a worker needs at least %s of --memory, not %s",
                       sk_format_size(LEAST_MEMORY).text, sk_format_size(options->memory).text);
    sk_process_tune();
    worker->ctes = sk_cte_manager_create(options->name);
    worker->credentials = sk_credentials_load(&options->security, error);
    if (worker->credentials == NULL || !sk_scratch_create(&worker->scratch, options->spill, error) ||
        !start_engine(worker, error) || !start_transport(worker, error) || !start_sources(worker, error))
        return false;
    start_file_server(worker);
    sk_log(SK_LOG_INFO, 0, "listening on %s with %u %s and %s of memory", sk_server_address(worker->server),
           options->threads, options->threads == 1 ? "thread" : "threads",
           sk_format_size(options->memory).text);
    return true;
}

/* ---- Stopping ---- */

static void stop(sk_worker *worker) {
    sk_executor *executor = &worker->executor;
    sk_queries_drop(worker);
    sk_http_stop();
    sk_server_destroy(worker->server);
    sk_file_server_destroy(worker->files);
    sk_runner_destroy(executor->runner);
    sk_pool_destroy(worker->transport.disk);
    sk_loop_drain(executor->loop);

    sk_fetcher_destroy(worker->fetcher);
    if (executor->sources != NULL)
        sk_sources_destroy(executor->sources);
    sk_loop_drain(executor->loop);
    sk_objects_destroy(executor->objects);
    sk_cte_manager_destroy(worker->ctes);
    sk_engine_close(executor->engine);
    sk_decompress_through(NULL);
    sk_page_cache_destroy(worker->page_cache);
    sk_budget_destroy(executor->budget);
    sk_scratch_destroy(&worker->scratch);
}

static void on_signal(evutil_socket_t number, short what, void *base) {
    (void)what;
    sk_log(SK_LOG_INFO, 0, "shutting down on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    event_base_loopbreak(base);
}

bool sk_worker_run(const sk_worker_options *options, sk_error *error) {
    sk_worker worker = {.options = *options, .arena = sk_arena_create(), .executor.loop = sk_loop_create()};
    struct event_base *base = sk_loop_base(worker.executor.loop);
    worker.idle_timer = evtimer_new(base, on_idle, &worker);
    worker.long_idle_timer = evtimer_new(base, on_long_idle, &worker);
    struct event *signals[] = {evsignal_new(base, SIGTERM, on_signal, base),
                               evsignal_new(base, SIGINT, on_signal, base)};
    for (size_t i = 0; i < SK_COUNT(signals); i++)
        event_add(signals[i], NULL);

    *error = (sk_error){0};
    if (start(&worker, error)) {
        sk_uplink *uplink = sk_uplink_create(&worker, error);
        event_base_dispatch(base);
        sk_uplink_destroy(uplink);
    }
    stop(&worker);

    for (size_t i = 0; i < SK_COUNT(signals); i++)
        event_free(signals[i]);
    event_free(worker.idle_timer);
    event_free(worker.long_idle_timer);
    sk_loop_destroy(worker.executor.loop);
    if (worker.credentials != NULL)
        sk_credentials_destroy(worker.credentials);
    sk_arena_destroy(worker.arena);
    return error->kind == SK_ERROR_NONE;
}
