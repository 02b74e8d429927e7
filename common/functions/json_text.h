/*
 * JSON read in place, one level at a time. PostgreSQL keeps the text of a json value and every digit of a
 * number, which a parser that builds values would lose. The engine has checked the syntax; text that it has
 * not checked gives some value and is never read past its end.
 */
#ifndef SKEIN_FUNCTIONS_JSON_TEXT_H
#define SKEIN_FUNCTIONS_JSON_TEXT_H

#include "common/functions/call.h"

/* A value inside a C string. Its first character tells its kind. */
typedef struct {
    const char *start;
    const char *end;
} sk_json_span;

typedef struct {
    const char *key; /* decoded; NULL in an array */
    sk_json_span value;
} sk_json_member;
typedef SK_LIST(sk_json_member) sk_json_members;

sk_json_span sk_json_span_of(const char *text);
static inline sk_json_span sk_json_argument(sk_invocation *call, size_t index) {
    return sk_json_span_of(sk_text_argument(call, index));
}
static inline bool sk_json_is_container(sk_json_span value) {
    return *value.start == '{' || *value.start == '[';
}

/* Of an object or an array; a scalar has none. */
sk_json_members sk_json_members_of(sk_arena *arena, sk_json_span value);
/* The last member with a key, or the element at an index written as text, counting back if negative; or NULL.
 */
sk_json_member *sk_json_find(sk_json_members members, const char *step);
/* A string's content, NULL for null, and any other value's text. */
const char *sk_json_unquote(sk_arena *arena, sk_json_span value);

void sk_json_add_span(sk_buffer *out, sk_json_span value);
void sk_json_add_string(sk_buffer *out, const char *text);

#endif
