/*
 * The one error type. A function that can fail takes an sk_error last, and returns false or NULL. One that
 * succeeds leaves the error alone, even if it recovered from a failure on the way.
 */
#ifndef SKEIN_ERROR_H
#define SKEIN_ERROR_H

#include "skein/arena.h"

/* What may be done about an error. The kind travels unchanged from a worker to the coordinator. */
typedef enum {
    SK_ERROR_NONE,
    SK_ERROR_FINAL,       /* the query, the input or the machine is at fault; trying again would not help */
    SK_ERROR_UNSUPPORTED, /* valid SQL that cannot be distributed; it may run on one worker */
    SK_ERROR_LOST,        /* a worker, a connection or stored output went away; the work may run again */
    SK_ERROR_STALE,       /* a file is not as it was reported; the catalog needs a refresh */
} sk_error_kind;

typedef struct {
    sk_error_kind kind;
    char sqlstate[6];
    uint32_t position; /* 1-based byte offset in the statement, or 0 */
    char message[1024];
    char hint[256];
} sk_error;

#define SK_STATE_CONNECTION "08006"
#define SK_STATE_PROTOCOL "08P01"
#define SK_STATE_UNSUPPORTED "0A000"
#define SK_STATE_DATA "22000"
#define SK_STATE_BAD_VALUE "22023"
#define SK_STATE_BAD_RECORD "22P04"
#define SK_STATE_FORBIDDEN "42501"
#define SK_STATE_SYNTAX "42601"
#define SK_STATE_NO_TABLE "42P01"
#define SK_STATE_RESOURCES "53000"
#define SK_STATE_DISK_FULL "53100"
#define SK_STATE_LIMIT "54000"
#define SK_STATE_CANCELLED "57014"
#define SK_STATE_IO "58030"
#define SK_STATE_INTERNAL "XX000"
#define SK_STATE_CORRUPT "XX001"

/* Each of these fills in the error and returns false. Arguments may point into the error itself. */
bool sk_fail(sk_error *error, const char *sqlstate, const char *format, ...) SK_PRINTF(3, 4);
bool sk_fail_as(sk_error *error, sk_error_kind kind, const char *sqlstate, const char *format, ...)
    SK_PRINTF(4, 5);
/* Appends ": " and the text of errno. */
bool sk_fail_system(sk_error *error, const char *format, ...) SK_PRINTF(2, 3);
/* From one of DuckDB's messages ("Binder Error: ..."): picks the SQLSTATE and drops the quoted SQL. */
bool sk_fail_engine(sk_error *error, const char *message);
/*
 * DuckDB carries only text out of a callback. This gives text, for free(), from which sk_fail_engine in the
 * same process restores the whole error.
 */
char *sk_error_for_engine(const sk_error *error);
/* Fills in the error with a copy of another. */
bool sk_fail_with(sk_error *error, const sk_error *cause);
/* Adds a hint to an error that is already filled in. */
bool sk_hint(sk_error *error, const char *format, ...) SK_PRINTF(2, 3);

#define sk_unsupported(error, ...) sk_fail_as(error, SK_ERROR_UNSUPPORTED, SK_STATE_UNSUPPORTED, __VA_ARGS__)

#endif
