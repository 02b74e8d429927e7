#include "skein/error.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* The first row whose prefix starts DuckDB's message, and whose phrase is in it, gives the SQLSTATE. */
static const struct {
    const char *prefix;
    const char *phrase;
    const char *sqlstate;
} engine_states[] = {
    {"Parser Error", "expression depth", "54001"},
    {"Parser Error", "", SK_STATE_SYNTAX},
    {"Syntax Error", "", SK_STATE_SYNTAX},
    {"Catalog Error", "Table with name", SK_STATE_NO_TABLE},
    {"Catalog Error", "Function with name", "42883"},
    {"Catalog Error", "Schema with name", "3F000"},
    {"Catalog Error", "", "42704"},
    {"Binder Error", "Referenced column", "42703"},
    {"Binder Error", "does not have a column", "42703"},
    {"Binder Error", "Referenced table", SK_STATE_NO_TABLE},
    {"Binder Error", "Ambiguous reference", "42702"},
    {"Binder Error", "No function matches", "42883"},
    {"Binder Error", "must appear in the GROUP BY", "42803"},
    {"Binder Error", "", "42000"},
    {"Conversion Error", "out of range", "22003"},
    {"Conversion Error", "", "22P02"},
    {"Out of Range Error", "", "22003"},
    {"Decimal Error", "", "22003"},
    {"Divide by Zero Error", "", "22012"},
    {"Mismatch Type Error", "", "42804"},
    {"Invalid type Error", "", "42804"},
    {"Invalid Input Error", "More than one row", "21000"},
    {"Invalid Input Error", "", SK_STATE_BAD_VALUE},
    {"Constraint Error", "", "23000"},
    {"Out of Memory Error", "", "53200"},
    {"", "No space left on device", SK_STATE_DISK_FULL},
    {"IO Error", "", SK_STATE_IO},
    {"Permission Error", "", SK_STATE_FORBIDDEN},
    {"Not implemented Error", "", SK_STATE_UNSUPPORTED},
    {"INTERRUPT Error", "", SK_STATE_CANCELLED},
    {"INTERNAL Error", "", SK_STATE_INTERNAL},
    {"FATAL Error", "", SK_STATE_INTERNAL},
    {"", "", SK_STATE_DATA},
};

/* Formats into `text`, which arguments may point into, and never cuts a UTF-8 character in two. */
static SK_PRINTF(3, 0) void format_into(char *text, size_t size, const char *format, va_list arguments) {
    char whole[sizeof((sk_error *)NULL)->message + 1];
    (void)vsnprintf(whole, sizeof whole, format, arguments);
    size_t length = SK_MIN(strlen(whole), size - 1);
    while (length > 0 && ((unsigned char)whole[length] & 0xC0U) == 0x80U)
        length--;
    memcpy(text, whole, length);
    text[length] = '\0';
}

static SK_PRINTF(4, 0) void fill(sk_error *error, sk_error_kind kind, const char *sqlstate,
                                 const char *format, va_list arguments) {
    sk_error filled = {.kind = kind};
    (void)snprintf(filled.sqlstate, sizeof filled.sqlstate, "%s", sqlstate);
    format_into(filled.message, sizeof filled.message, format, arguments);
    *error = filled;
}

bool sk_fail(sk_error *error, const char *sqlstate, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, SK_ERROR_FINAL, sqlstate, format, arguments);
    va_end(arguments);
    return false;
}

bool sk_fail_as(sk_error *error, sk_error_kind kind, const char *sqlstate, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, sqlstate, format, arguments);
    va_end(arguments);
    return false;
}

bool sk_fail_system(sk_error *error, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    fill(error, SK_ERROR_FINAL, SK_STATE_IO, format, arguments);
    va_end(arguments);
    char text[128];
    return sk_fail(error, cause == ENOSPC || cause == EDQUOT ? SK_STATE_DISK_FULL : SK_STATE_IO, "%s: %s",
                   error->message, strerror_r(cause, text, sizeof text));
}

/* Random, so that no text of a user's, such as the argument of error(), is taken for a carried error. */
static char carried_mark[24];

static void choose_mark(void) {
    uint64_t number = 0;
    while (getrandom(&number, sizeof number, 0) < 0 && errno == EINTR)
        continue;
    (void)snprintf(carried_mark, sizeof carried_mark, "<%016" PRIx64 ">", number);
}

static const char *mark(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_mark);
    return carried_mark;
}

char *sk_error_for_engine(const sk_error *error) {
    return sk_format("%s%d%.5s%s%s%s%s", mark(), (int)error->kind, error->sqlstate, error->message, mark(),
                     error->hint, mark());
}

static bool restore_carried(sk_error *error, const char *text) {
    size_t width = strlen(mark());
    const char *start = strstr(text, mark());
    const char *hint = start ? strstr(start + width, mark()) : NULL;
    const char *end = hint ? strstr(hint + width, mark()) : NULL;
    if (!end)
        return false;
    const char *message = start + width + 1 + 5;
    char sqlstate[6] = {0};
    memcpy(sqlstate, message - 5, 5);
    sk_fail_as(error, (sk_error_kind)(start[width] - '0'), sqlstate, "%.*s", (int)(hint - message), message);
    sk_hint(error, "%.*s", (int)(end - hint - (ptrdiff_t)width), hint + width);
    return true;
}

bool sk_fail_engine(sk_error *error, const char *message) {
    if (message == NULL)
        return sk_fail(error, SK_STATE_INTERNAL, "the engine failed without a message");
    if (restore_carried(error, message))
        return false;
    const char *quoted = strstr(message, "\n\nLINE ");
    size_t length = quoted == NULL ? strlen(message) : (size_t)(quoted - message);
    size_t row = 0;
    while (strncmp(message, engine_states[row].prefix, strlen(engine_states[row].prefix)) != 0 ||
           memmem(message, length, engine_states[row].phrase, strlen(engine_states[row].phrase)) == NULL)
        row++;
    return sk_fail(error, engine_states[row].sqlstate, "%.*s", (int)SK_MIN(length, sizeof error->message),
                   message);
}

bool sk_fail_with(sk_error *error, const sk_error *cause) {
    *error = *cause;
    return false;
}

bool sk_hint(sk_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_into(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    return false;
}
