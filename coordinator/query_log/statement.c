#include "coordinator/query_log/statement.h"

#include "coordinator/roles/mask.h"
#include "skein/lexer.h"
#include "skein/units.h"
#include "skein/wire.h"

#include <string.h>

/* Errors whose messages name a role at most: no right, a name in use, and a read-only or failed transaction.
 */
#define NAMING_STATES SK_STATE_FORBIDDEN " 42710 25006 25P02"

enum {
    LONGEST_NAME = 256
};

static const char *copy_name(sk_arena *arena, const char *name) {
    return name != NULL ? sk_utf8_copy(arena, name, LONGEST_NAME) : NULL;
}

sk_logged_statement *sk_logged_begin(sk_query_log *log, uint64_t id, sk_sender sender, const char *sql,
                                     uint64_t began) {
    sk_arena *arena = sk_arena_create();
    sk_logged_statement *statement = SK_NEW(arena, sk_logged_statement);
    const char *masked = sk_mask_passwords(arena, sql);
    *statement = (sk_logged_statement){
        .id = id,
        .sql = sk_utf8_copy(arena, masked, sk_query_log_longest_text(log)),
        .started = sk_epoch_microseconds() - (sk_monotonic_microseconds() - began),
        .log = log,
        .arena = arena,
        .references = 1,
        .sender = {sk_utf8_copy(arena, sender.user, SIZE_MAX), copy_name(arena, sender.resource_group),
                   copy_name(arena, sender.application), copy_name(arena, sender.address), sender.process},
        .had_password = masked != sql,
        .began = began,
    };
    return statement;
}

bool sk_is_cancellation(const sk_error *error) {
    return strcmp(error->sqlstate, SK_STATE_CANCELLED) == 0 || strcmp(error->sqlstate, "57P01") == 0;
}

bool sk_logged_end(sk_logged_statement *statement, const sk_error *error) {
    if (statement->state != NULL)
        return false;
    statement->ended = sk_monotonic_microseconds();
    statement->state = error == NULL ? "finished" : sk_is_cancellation(error) ? "cancelled" : "failed";
    if (error != NULL) {
        bool may_quote = strstr(NAMING_STATES, error->sqlstate) == NULL;
        const char *message = statement->had_password && may_quote
                                  ? "the message is not kept, since it may quote a password"
                                  : error->message;
        statement->error = sk_utf8_copy(statement->arena, message, SIZE_MAX);
        statement->sqlstate = sk_arena_text(statement->arena, error->sqlstate);
    }
    return true;
}

sk_logged_statement *sk_logged_retain(sk_logged_statement *statement) {
    if (statement != NULL)
        statement->references++;
    return statement;
}

static const char *number(sk_arena *arena, uint64_t value) {
    char text[SK_WIRE_TEXT_SIZE] = "";
    sk_print_integer(text, (int64_t)value);
    return sk_arena_text(arena, text);
}

static const char *milliseconds(sk_arena *arena, uint64_t microseconds) {
    return sk_arena_format(arena, "%s.%03u", number(arena, microseconds / 1000),
                           (unsigned)(microseconds % 1000));
}

static void add_row(const sk_logged_statement *statement) {
    sk_arena *arena = statement->arena;
    char started[SK_WIRE_TEXT_SIZE] = "";
    sk_print_timestamp(started, (int64_t)statement->started, 1000000);
    const char *const cells[] = {
        number(arena, statement->id),
        statement->sender.user,
        statement->sql,
        statement->state,
        statement->error,
        statement->sqlstate,
        sk_arena_format(arena, "%s+00", started),
        milliseconds(arena, statement->ended - statement->began),
        milliseconds(arena, statement->queued_microseconds),
        milliseconds(arena, statement->cpu_microseconds),
        number(arena, statement->rows),
        number(arena, statement->bytes_returned),
        number(arena, statement->bytes_exchanged),
        number(arena, statement->bytes_spilled),
        statement->sender.resource_group,
        number(arena, statement->sender.process),
        statement->sender.application,
        statement->sender.address,
    };
    _Static_assert(SK_COUNT(cells) == SK_QUERY_LOG_WIDTH, "a cell for each column");
    sk_query_log_add(statement->log, cells, SK_COUNT(cells));
}

void sk_logged_release(sk_logged_statement **owner) {
    sk_logged_statement *statement = *owner;
    *owner = NULL;
    if (statement == NULL || --statement->references > 0)
        return;
    add_row(statement);
    sk_arena_destroy(statement->arena);
}
