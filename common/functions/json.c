/* Taking JSON apart and putting it together. These keep the text of each part, so they serve json and jsonb.
 */
#include "common/functions/json_text.h"

#include <inttypes.h>
#include <string.h>

/* The second argument is a key, an index or a path. A key finds nothing in an array, nor an index in an
 * object. */
static bool find_part(sk_invocation *call, sk_json_span *value) {
    *value = sk_json_argument(call, 0);
    duckdb_type kind = call->arguments[1].storage;
    sk_texts path = {0};
    if (kind == DUCKDB_TYPE_LIST)
        path = sk_texts_argument(call, 1);
    else if (kind == DUCKDB_TYPE_BIGINT && !sk_json_is_container(*value))
        return SK_ARGUMENT(call, 1, int64_t) == 0; /* a jsonb scalar is its own first element */
    else if (*value->start != (kind == DUCKDB_TYPE_VARCHAR ? '{' : '['))
        return false;
    else
        SK_PUSH(call->arena, path,
                kind == DUCKDB_TYPE_VARCHAR
                    ? sk_text_argument(call, 1)
                    : sk_arena_format(call->arena, "%" PRId64, SK_ARGUMENT(call, 1, int64_t)));
    SK_EACH (step, path) {
        const sk_json_member *member = sk_json_find(sk_json_members_of(call->arena, *value), *step);
        if (member == NULL)
            return false;
        *value = member->value;
    }
    return true;
}

static bool get(sk_invocation *call) {
    sk_json_span value;
    if (!find_part(call, &value))
        return sk_return_null(call);
    sk_json_add_span(&call->out, value);
    return true;
}

static bool get_text(sk_invocation *call) {
    sk_json_span value;
    const char *text = find_part(call, &value) ? sk_json_unquote(call->arena, value) : NULL;
    if (text == NULL)
        return sk_return_null(call);
    sk_buffer_add_text(&call->out, text);
    return true;
}

static const char *kind_of(sk_json_span value) {
    static const char *const kinds[128] = {['{'] = "object",  ['['] = "array",   ['"'] = "string",
                                           ['t'] = "boolean", ['f'] = "boolean", ['n'] = "null"};
    const char *kind = kinds[*value.start & 127];
    return kind != NULL ? kind : "number";
}

static bool type_of(sk_invocation *call) {
    sk_buffer_add_text(&call->out, kind_of(sk_json_argument(call, 0)));
    return true;
}

typedef enum {
    KEYS,
    VALUES,
    TEXTS
} listing;

static bool list_members(sk_invocation *call, char opening, listing what) {
    sk_json_span value = sk_json_argument(call, 0);
    if (*value.start != opening)
        return sk_fail(&call->error, SK_STATE_BAD_VALUE, "expected a JSON %s, and found a JSON %s",
                       opening == '{' ? "object" : "array", kind_of(value));
    sk_texts texts = {0};
    sk_json_members members = sk_json_members_of(call->arena, value);
    SK_EACH (member, members)
        SK_PUSH(call->arena, texts,
                what == KEYS    ? member->key
                : what == TEXTS ? sk_json_unquote(call->arena, member->value)
                                : sk_arena_text_n(call->arena, member->value.start,
                                                  (size_t)(member->value.end - member->value.start)));
    return sk_return_texts(call, texts);
}

static bool elements(sk_invocation *call) {
    return list_members(call, '[', VALUES);
}

static bool element_texts(sk_invocation *call) {
    return list_members(call, '[', TEXTS);
}

static bool keys(sk_invocation *call) {
    return list_members(call, '{', KEYS);
}

static bool values(sk_invocation *call) {
    return list_members(call, '{', VALUES);
}

static bool value_texts(sk_invocation *call) {
    return list_members(call, '{', TEXTS);
}

static bool quote(sk_invocation *call) {
    sk_json_add_string(&call->out, sk_text_argument(call, 0));
    return true;
}

/* Each of PostgreSQL's builders has its own spacing, so the caller gives the separators. */
static bool build_array(sk_invocation *call) {
    sk_texts items = sk_texts_argument(call, 0);
    sk_buffer_add_text(&call->out, "[");
    SK_EACH (item, items)
        sk_buffer_format(&call->out, "%s%s", item == items.items ? "" : sk_text_argument(call, 1),
                         *item != NULL ? *item : "null");
    sk_buffer_add_text(&call->out, "]");
    return true;
}

/* Takes keys and values in turn; then what follows a key, what follows a value, and the padding of the
 * braces. */
static bool build_object(sk_invocation *call) {
    sk_texts items = sk_texts_argument(call, 0);
    if (items.count % 2 != 0)
        return sk_fail(&call->error, SK_STATE_BAD_VALUE, "argument list must have even number of elements");
    sk_buffer_format(&call->out, "{%s", sk_text_argument(call, 3));
    for (size_t i = 0; i < items.count; i += 2) {
        if (items.items[i] == NULL)
            return sk_fail(&call->error, "22004", "the key of a JSON object cannot be null");
        sk_buffer_add_text(&call->out, i == 0 ? "" : sk_text_argument(call, 2));
        sk_json_add_string(&call->out, items.items[i]);
        sk_buffer_format(&call->out, "%s%s", sk_text_argument(call, 1),
                         items.items[i + 1] != NULL ? items.items[i + 1] : "null");
    }
    sk_buffer_format(&call->out, "%s}", sk_text_argument(call, 3));
    return true;
}

const sk_function sk_json_functions[] = {
    {"postgres_json_get", "jt:j", get},
    {"postgres_json_get", "ji:j", get},
    {"postgres_json_get", "jT:j", get},
    {"postgres_json_get_text", "jt:t", get_text},
    {"postgres_json_get_text", "ji:t", get_text},
    {"postgres_json_get_text", "jT:t", get_text},
    {"postgres_json_typeof", "j:t", type_of},
    {"postgres_json_elements", "j:J", elements, SK_MAY_FAIL},
    {"postgres_json_element_texts", "j:T", element_texts, SK_MAY_FAIL},
    {"postgres_json_keys", "j:T", keys, SK_MAY_FAIL},
    {"postgres_json_values", "j:J", values, SK_MAY_FAIL},
    {"postgres_json_value_texts", "j:T", value_texts, SK_MAY_FAIL},
    {"postgres_json_string", "t:j", quote},
    {"postgres_json_array", "Tt:j", build_array},
    {"postgres_json_object", "Tttt:j", build_object, SK_MAY_FAIL},
    {0},
};
