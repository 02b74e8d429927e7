#include "skein/log.h"

#include "skein/units.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <time.h>

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static struct {
    char process[80];
    sk_log_level least;
    bool json;
} configured = {"skein", SK_LOG_INFO, false};

void sk_log_configure(const char *process, sk_log_level least, bool json) {
    (void)snprintf(configured.process, sizeof configured.process, "%s", process);
    configured.least = least;
    configured.json = json;
}

static void format_time(char *text, size_t size) {
    uint64_t now = sk_epoch_microseconds();
    time_t seconds = (time_t)(now / 1000000);
    struct tm parts;
    size_t length = strftime(text, size, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    (void)snprintf(text + length, size - length, ".%03uZ", (unsigned)(now / 1000 % 1000));
}

static void write_text(const char *time, sk_log_level level, uint64_t query, char *message) {
    /* Messages quote SQL and file names, which must not be able to forge a line. */
    for (char *at = message; *at != '\0'; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    char tag[32] = "";
    if (query != 0)
        (void)snprintf(tag, sizeof tag, " query=%" PRIu64, query);
    (void)fprintf(stderr, "%s %s %s%s: %s\n", time, level_names[level], configured.process, tag, message);
}

static void write_json(const char *time, sk_log_level level, uint64_t query, char *message) {
    json_t *text = json_string(message);
    if (text == NULL) {
        for (char *at = message; *at != '\0'; at++)
            if ((unsigned char)*at > 127)
                *at = '?';
        text = json_string(message);
    }
    json_t *event = json_pack("{ss ss ss so* so}", "time", time, "level", level_names[level], "process",
                              configured.process, "query",
                              query == 0 ? NULL : json_integer((json_int_t)query), "message", text);
    char *line = json_dumps(event, JSON_COMPACT);
    if (line != NULL)
        (void)fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(event);
}

void sk_log(sk_log_level level, uint64_t query, const char *format, ...) {
    if (level < configured.least)
        return;
    char time[40];
    char message[2048];
    format_time(time, sizeof time);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (configured.json ? write_json : write_text)(time, level, query, message);
}
