/*
 * PostgreSQL's spellings of values, which drivers put in parameters and literals, respelled for the engine.
 * Each function returns NULL for text that is not one of them.
 */
#ifndef SKEIN_POSTGRES_INPUT_H
#define SKEIN_POSTGRES_INPUT_H

#include "skein/arena.h"

/* "true" or "false". */
const char *sk_input_boolean(const char *text);
/* The bytes as hexadecimal digits, from the hex form or the escape form. */
const char *sk_input_bytea(sk_arena *arena, const char *text);
/* Months, days and microseconds, from PostgreSQL's own style, the SQL standard's or ISO 8601's. */
const char *sk_input_interval(sk_arena *arena, const char *text);
/* ISO text for the date, time or timestamp type with this OID. A type without a zone ignores one. */
const char *sk_input_moment(sk_arena *arena, uint32_t oid, const char *text);
/* Whichever of the boolean, the interval and the moment is for the type with this OID. */
const char *sk_input_respell(sk_arena *arena, uint32_t oid, const char *text);
/* Not text but an SQL expression, for now, today, tomorrow and yesterday. */
const char *sk_input_clock(const char *text);

#endif
