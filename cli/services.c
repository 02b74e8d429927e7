/* skein coordinator and skein worker. */
#include "cli/commands.h"
#include "cli/stores.h"

#include "skein/log.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void configure_log(const sk_options *options, const char *process) {
    static const char *const levels[] = {[SK_LOG_DEBUG] = "debug",
                                         [SK_LOG_INFO] = "info",
                                         [SK_LOG_WARNING] = "warning",
                                         [SK_LOG_ERROR] = "error"};
    sk_log_level level = SK_LOG_DEBUG;
    while (level < SK_LOG_ERROR && strcmp(levels[level], options->log_level) != 0)
        level++;
    sk_log_configure(process, level, strcmp(options->log_format, "json") == 0);
}

/* Whatever collects JSON lines must also get the last one as JSON. */
static int report_failure(const sk_options *options, sk_error *error) {
    if (strcmp(options->log_format, "json") == 0) {
        sk_log(SK_LOG_ERROR, 0, "%s%s%s", error->message, *error->hint ? "; " : "", error->hint);
        *error = (sk_error){0};
    }
    return SK_EXIT_FAILED;
}

static void announce_ports(void *context, const char *listen, const char *cluster, const char *http) {
    int descriptor = *(const int *)context;
    if (dprintf(descriptor, "%s %s %s\n", listen, cluster, http ? http : "off") < 0)
        sk_log(SK_LOG_WARNING, 0, "cannot write to --ready-fd %d", descriptor);
    if (descriptor > STDERR_FILENO)
        close(descriptor);
}

static bool is_placement(const char *text) {
    const char *equals = strrchr(text, '=');
    const char *mode = equals ? equals + 1 : text;
    return equals != text &&
           (strcmp(mode, "auto") == 0 || strcmp(mode, "shared") == 0 || strcmp(mode, "sharded") == 0);
}

int sk_command_coordinator(const sk_options *options, sk_error *error) {
    if (options->operands.count)
        return sk_wrong_usage(error, "unexpected argument \"%s\"", options->operands.items[0]);
    if (!options->security.certificate != !options->security.key)
        return sk_wrong_usage(error, "--tls-cert and --tls-key go together");
    if (options->query_log_size < 64 << 10 || options->query_log_size > 1 << 30)
        return sk_wrong_usage(error, "--query-log-size takes 64kB to 1GB");
    SK_EACH (placement, options->placements) {
        if (!is_placement(*placement))
            return sk_wrong_usage(error, "--placement takes [TABLE=]auto|shared|sharded, not \"%s\"",
                                  *placement);
    }
    configure_log(options, "coordinator");
    int ready_descriptor = (int)options->ready_descriptor;
    sk_coordinator_options service = {
        .listen = options->listen,
        .cluster = options->cluster,
        .http = strcmp(options->http, "off") == 0 ? NULL : options->http,
        .state = options->state,
        .iceberg_catalog = options->iceberg_catalog,
        .placements = options->placements,
        .dialect = options->dialect,
        .transactions = options->transactions,
        .export_folders = options->export_folders,
        .merge_seconds = options->merge_seconds,
        .max_queries = options->max_queries,
        .max_connections = options->max_connections,
        .query_log_bytes = options->query_log_size,
        .query_log_milliseconds = options->query_log_age,
        .security = options->security,
        .listening = ready_descriptor ? announce_ports : NULL,
        .context = &ready_descriptor,
    };
    if (!sk_cli_stores(options, &service.stores, &service.warehouse, error))
        return SK_EXIT_USAGE;
    return sk_coordinator_run(&service, error) ? SK_EXIT_DONE : report_failure(options, error);
}

int sk_command_worker(const sk_options *options, sk_error *error) {
    if (options->operands.count)
        return sk_wrong_usage(error, "unexpected argument \"%s\"", options->operands.items[0]);
    if (!options->name)
        return sk_wrong_usage(error, "--name is required");
    configure_log(options, options->name);
    sk_worker_options service = {
        .name = options->name,
        .data = options->data,
        .coordinators = options->coordinators,
        .listen = options->listen,
        .advertise = options->advertise,
        .threads = options->threads,
        .memory = options->memory,
        .spill = options->spill,
        .cache = options->cache,
        .cache_size = options->cache_size,
        .no_page_cache = options->no_page_cache,
        .postgres = options->postgres,
        .security = options->security,
    };
    return sk_worker_run(&service, error) ? SK_EXIT_DONE : report_failure(options, error);
}
