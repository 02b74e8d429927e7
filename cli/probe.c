/* skein probe: a query's fragments, planned here for a layout file or by a live coordinator. */
#include "cli/client.h"
#include "cli/commands.h"

#include "skein/planner.h"

#include <stdio.h>
#include <string.h>

static json_t *explain_statement(const sk_statement *statement, const sk_cluster *cluster,
                                 const sk_settings *settings, sk_error *error) {
    if (statement->local) {
        sk_fail(error, SK_STATE_UNSUPPORTED,
                "this statement runs on the coordinator alone, and has no fragments");
        return NULL;
    }
    sk_plan_options options = {.settings = *settings, .explain_only = true};
    sk_plan *plan = sk_plan_create(statement, cluster, &options, error);
    if (!plan)
        return NULL;
    json_t *explained = sk_plan_explain(plan);
    sk_plan_destroy(plan);
    return explained;
}

static json_t *explain_for_layout(const sk_options *options, const sk_settings *settings, const char *sql,
                                  sk_error *error) {
    const char *text = sk_cli_read_text(options->arena, options->layout, error);
    if (!text)
        return NULL;
    const sk_cluster *cluster = sk_layout_parse(options->arena, text, strlen(text), error);
    if (!cluster) {
        sk_error cause = *error;
        sk_fail(error, cause.sqlstate, "%s: %s", options->layout, cause.message);
        sk_hint(error, "%s", cause.hint);
        return NULL;
    }
    sk_binder *binder = sk_binder_create(NULL, NULL, error);
    if (!binder)
        return NULL;
    json_t *explained = NULL;
    sk_binding *binding = sk_binding_begin(binder, cluster, settings->time_zone, error);
    if (binding) {
        const sk_statement *statement = sk_binding_bind(binding, options->arena, sql, error);
        explained = statement ? explain_statement(statement, cluster, settings, error) : NULL;
        sk_binding_end(binding);
    }
    sk_binder_destroy(binder);
    return explained;
}

static json_t *explain_on_coordinator(const sk_options *options, const char *sql, sk_error *error) {
    PGconn *connection = sk_cli_connect(options->connect, options, error);
    if (!connection)
        return NULL;
    const char *explain = sk_arena_format(options->arena, "EXPLAIN (%sFORMAT JSON) %s",
                                          options->analyze ? "ANALYZE, " : "", sql);
    /* The extended protocol takes one statement, so whatever follows a semicolon is refused instead of run.
     */
    PGresult *result = PQexecParams(connection, explain, 0, NULL, NULL, NULL, NULL, 0);
    json_t *explained = NULL;
    if (PQresultStatus(result) != PGRES_TUPLES_OK) {
        sk_cli_fail(error, connection, result);
    } else {
        explained = PQntuples(result) == 1 ? json_loads(PQgetvalue(result, 0, 0), 0, NULL) : NULL;
        if (!json_is_array(json_object_get(explained, "fragments"))) {
            json_decref(explained);
            explained = NULL;
            sk_fail(error, SK_STATE_PROTOCOL,
                    "the server's plan has no fragments: it is not a Skein coordinator");
        }
    }
    PQclear(result);
    PQfinish(connection);
    return explained;
}

static void print_plan(const json_t *explained, const char *format) {
    if (strcmp(format, "json") == 0) {
        json_dumpf(explained, stdout, JSON_INDENT(2));
        putchar('\n');
        return;
    }
    sk_buffer text = {0};
    (strcmp(format, "dot") == 0 ? sk_explain_dot : sk_explain_text)(explained, &text);
    if (text.size && text.data[text.size - 1] != '\n')
        sk_buffer_add_text(&text, "\n");
    fputs(sk_buffer_text(&text), stdout);
    sk_buffer_free(&text);
}

int sk_command_probe(const sk_options *options, sk_error *error) {
    if (!options->layout == !options->connect)
        return sk_wrong_usage(error, "give one of --layout and --connect");
    if (options->analyze && !options->connect)
        return sk_wrong_usage(error, "--analyze runs the query, so it needs --connect");
    if (options->operands.count != 1)
        return sk_wrong_usage(error, "expected the SQL as one argument, or - for standard input");
    sk_settings settings;
    if (!sk_cli_settings(options, &settings, error))
        return SK_EXIT_USAGE;

    const char *sql = options->operands.items[0];
    if (strcmp(sql, "-") == 0)
        sql = sk_cli_read_text(options->arena, sql, error);
    if (!sql)
        return SK_EXIT_FAILED;
    json_t *explained = options->layout ? explain_for_layout(options, &settings, sql, error)
                                        : explain_on_coordinator(options, sql, error);
    if (!explained)
        return SK_EXIT_FAILED;
    print_plan(explained, options->format);
    json_decref(explained);
    return SK_EXIT_DONE;
}
