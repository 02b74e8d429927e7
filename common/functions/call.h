/* How a function of this folder reads one row's arguments and gives its result. */
#ifndef SKEIN_FUNCTIONS_CALL_H
#define SKEIN_FUNCTIONS_CALL_H

#include "skein/functions.h"

enum {
    SK_MOST_ARGUMENTS = 5
};

typedef struct {
    duckdb_vector vector;
    void *data;
    uint64_t *validity;
    duckdb_type storage; /* of a decimal; else the type itself */
    int scale;
    sk_buffer text;
} sk_argument;

typedef struct {
    sk_arena *arena; /* lasts for at least one row */
    sk_argument arguments[SK_MOST_ARGUMENTS];
    size_t count;
    idx_t row;
    duckdb_vector result;
    sk_buffer out; /* a text result; empty at the start of each row */
    bool null;     /* set it to give NULL */
    sk_error error;
} sk_invocation;

enum {
    SK_MAY_FAIL = 1,
    SK_TAKES_NULL = 2, /* otherwise a NULL argument gives NULL without a call */
};

/* A list of these ends with one that has no name. Neighbours of one name are overloads. */
typedef struct {
    const char *name;
    const char *signature; /* a letter for each argument, a colon, and one for the result; see register.c */
    bool (*call)(sk_invocation *call);
    unsigned flags;
} sk_function;

#define SK_ARGUMENT(call, index, type) (((type *)(call)->arguments[index].data)[(call)->row])
#define SK_RESULT(call, type) (((type *)duckdb_vector_get_data((call)->result))[(call)->row])

static inline const char *sk_text_argument(sk_invocation *call, size_t index) {
    return sk_buffer_text(&call->arguments[index].text);
}

bool sk_argument_is_null(const sk_invocation *call, size_t index);
/* A list of texts, with NULL for NULL. */
sk_texts sk_texts_argument(sk_invocation *call, size_t index);
/* An integer or a decimal, times ten to the argument's scale. Fails for any other type. */
bool sk_exact_argument(sk_invocation *call, size_t index, __int128 *value) SK_CHECKED;

/* These return true. */
bool sk_return_null(sk_invocation *call);
bool sk_return_exact(sk_invocation *call, __int128 value);
bool sk_return_texts(sk_invocation *call, sk_texts texts);

/* The start of the character after this one, in UTF-8; the end of the text stays. */
const char *sk_next_character(const char *text);
/* Two letters, such as the nd of 2nd. */
const char *sk_ordinal_suffix(uint64_t number, bool upper);
void sk_add_roman(sk_buffer *out, unsigned number, bool upper);

/* Each is defined in the file of its name. */
extern const sk_function sk_arithmetic_functions[], sk_array_functions[], sk_datetime_format_functions[],
    sk_datetime_parse_functions[], sk_interval_functions[], sk_json_functions[], sk_jsonb_functions[],
    sk_number_format_functions[], sk_pattern_functions[], sk_text_functions[];

#endif
