#include "cli/client.h"

#include "skein/file.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char TIME_ZONE[] = "TimeZone";

/* Splits NAME=VALUE, and returns the full name, or NULL. */
static const char *split_setting(sk_arena *arena, const char *assignment, const char **value) {
    size_t length = strcspn(assignment, "=");
    if (!length || !assignment[length])
        return NULL;
    *value = assignment + length + 1;
    const char *name = sk_arena_text_n(arena, assignment, length);
    if (strcasecmp(name, TIME_ZONE) == 0)
        return TIME_ZONE;
    return strchr(name, '.') ? name : sk_arena_format(arena, "skein.%s", name);
}

bool sk_cli_settings(const sk_options *options, sk_settings *settings, sk_error *error) {
    *settings = sk_settings_defaults();
    SK_EACH (assignment, options->settings) {
        const char *value;
        const char *name = split_setting(options->arena, *assignment, &value);
        if (!name)
            return sk_fail(error, SK_STATE_BAD_VALUE, "--set takes NAME=VALUE, not \"%s\"", *assignment);
        if (name == TIME_ZONE)
            snprintf(settings->time_zone, sizeof settings->time_zone, "%s", value);
        else if (!sk_settings_set(settings, name, value, error))
            return false;
    }
    return true;
}

const char *sk_cli_read_text(sk_arena *arena, const char *path, sk_error *error) {
    enum {
        STEP = 1 << 16,
        LARGEST = 1 << 30
    };
    sk_buffer content = {0};
    bool read;
    if (strcmp(path, "-") == 0) {
        while (!feof(stdin) && !ferror(stdin) && content.size <= LARGEST)
            content.size += fread(sk_buffer_reserve(&content, STEP), 1, STEP, stdin);
        read = ferror(stdin)
                   ? sk_fail_system(error, "cannot read standard input")
                   : feof(stdin) || sk_fail(error, SK_STATE_LIMIT, "standard input holds more than 1GB");
    } else {
        read = sk_file_read(path, LARGEST, &content, error);
    }
    if (read && content.size && memchr(content.data, '\0', content.size))
        read = sk_fail(error, SK_STATE_BAD_VALUE, "%s is not UTF-8 text: it holds a zero byte", path);
    const char *text = sk_buffer_finish(&content, arena);
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    return read ? text : NULL;
}

bool sk_cli_fail(sk_error *error, const PGconn *connection, const PGresult *result) {
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    if (!message)
        message = PQerrorMessage(connection);
    int length = (int)strlen(message);
    while (length && message[length - 1] == '\n')
        length--;
    sk_fail(error, sqlstate ? sqlstate : SK_STATE_CONNECTION, "%.*s", length, message);
    return hint && sk_hint(error, "%s", hint);
}

static bool apply_setting(PGconn *connection, sk_arena *arena, const char *assignment, sk_error *error) {
    const char *value = "";
    sk_buffer sql = {0};
    /* sk_cli_settings has accepted the name, so it needs no quoting. */
    sk_buffer_format(&sql, "SET %s = ", split_setting(arena, assignment, &value));
    sk_buffer_add_literal(&sql, value);
    PGresult *result = PQexec(connection, sk_buffer_finish(&sql, arena));
    bool applied = PQresultStatus(result) == PGRES_COMMAND_OK || sk_cli_fail(error, connection, result);
    PQclear(result);
    return applied;
}

PGconn *sk_cli_connect(const char *conninfo, const sk_options *options, sk_error *error) {
    /* What the connection string itself says comes later, and wins. */
    const char *keywords[] = {"fallback_application_name", "connect_timeout", "client_encoding", "dbname",
                              NULL};
    const char *values[] = {"skein", "30", "UTF8", conninfo, NULL};
    PGconn *connection = PQconnectdbParams(keywords, values, 1);
    bool ready = PQstatus(connection) == CONNECTION_OK || sk_cli_fail(error, connection, NULL);
    SK_EACH (assignment, options->settings)
        ready = ready && apply_setting(connection, options->arena, *assignment, error);
    if (ready)
        return connection;
    PQfinish(connection);
    return NULL;
}
