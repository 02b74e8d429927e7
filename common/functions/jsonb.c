/*
 * A jsonb is JSON in one canonical text, that which PostgreSQL prints: keys by length and then by bytes, the
 * last of equal keys, and one space after each comma and colon. These functions take any JSON and give that
 * form.
 */
#include "common/functions/json_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 200,
    LARGEST_EXPONENT = 1000,
    INDENT = 4
};

typedef struct {
    sk_invocation *call;
    bool strip_nulls;
    bool pretty;
    bool tight; /* no spaces, and the keys as they come */
} style;

static bool fail_depth(sk_invocation *call) {
    return sk_fail(&call->error, "54001", "jsonb can be nested at most %d deep", DEEPEST);
}

static int by_key(const void *left, const void *right) {
    const sk_json_member *a = left;
    const sk_json_member *b = right;
    size_t lengths[] = {strlen(a->key), strlen(b->key)};
    int order = lengths[0] != lengths[1] ? (lengths[0] > lengths[1]) - (lengths[0] < lengths[1])
                                         : strcmp(a->key, b->key);
    return order != 0 ? order : (a->value.start > b->value.start) - (a->value.start < b->value.start);
}

static sk_json_members canonical_members(sk_arena *arena, sk_json_span value) {
    sk_json_members members = sk_json_members_of(arena, value);
    if (*value.start != '{' || members.count < 2)
        return members;
    qsort(members.items, members.count, sizeof *members.items, by_key);
    size_t kept = 0;
    for (size_t i = 0; i < members.count; i++)
        if (i + 1 == members.count || strcmp(members.items[i].key, members.items[i + 1].key) != 0)
            members.items[kept++] = members.items[i];
    members.count = kept;
    return members;
}

/* Writes 1.5e2 as 150. */
static bool add_number(sk_invocation *call, sk_json_span value) {
    const char *digits = value.start + (*value.start == '-');
    if (!isdigit((unsigned char)*digits))
        return sk_fail(&call->error, "22P02", "invalid input syntax for type json");
    long whole = (long)strspn(digits, "0123456789");
    long length = (long)strspn(digits, "0123456789.");
    long count = length - (length > whole);
    long exponent = digits + length < value.end ? strtol(digits + length + 1, NULL, 10) : 0;
    if (exponent > LARGEST_EXPONENT || exponent < -LARGEST_EXPONENT)
        return sk_fail(&call->error, "22003", "a number in jsonb can have an exponent of at most %d",
                       LARGEST_EXPONENT);
    sk_buffer_add(&call->out, "-", digits != value.start && (long)strspn(digits, "0.") < length);
    long point = whole + exponent;
    bool begun = false;
    for (long i = SK_MIN(0, point - 1); i < SK_MAX(count, point); i++) {
        const char *digit = i < 0 || i >= count ? "0" : &digits[i + (i >= whole)];
        begun |= *digit != '0' || i >= point - 1;
        sk_buffer_add(&call->out, ".", i == point);
        sk_buffer_add(&call->out, digit, begun);
    }
    return true;
}

static bool add_value(const style *self, sk_json_span value, int depth) {
    sk_invocation *call = self->call;
    if (*value.start == '"') {
        sk_json_add_string(&call->out, sk_json_unquote(call->arena, value));
        return true;
    }
    if (!sk_json_is_container(value) && (self->tight || islower((unsigned char)*value.start))) {
        sk_json_add_span(&call->out, value);
        return true;
    }
    if (!sk_json_is_container(value))
        return add_number(call, value);
    if (depth == DEEPEST)
        return fail_depth(call);
    sk_json_members members = (self->tight ? sk_json_members_of : canonical_members)(call->arena, value);
    sk_buffer_add(&call->out, value.start, 1);
    bool first = true;
    SK_EACH (member, members) {
        if (self->strip_nulls && member->key != NULL && *member->value.start == 'n')
            continue;
        sk_buffer_add_text(&call->out, first ? "" : self->pretty || self->tight ? "," : ", ");
        first = false;
        if (self->pretty)
            sk_buffer_format(&call->out, "\n%*s", INDENT * (depth + 1), "");
        if (member->key != NULL) {
            sk_json_add_string(&call->out, member->key);
            sk_buffer_add_text(&call->out, self->tight ? ":" : ": ");
        }
        if (!add_value(self, member->value, depth + 1))
            return false;
    }
    if (self->pretty)
        sk_buffer_format(&call->out, "\n%*s", INDENT * depth, "");
    sk_buffer_add_text(&call->out, *value.start == '{' ? "}" : "]");
    return true;
}

static bool canonical(sk_invocation *call) {
    return add_value(&(style){call}, sk_json_argument(call, 0), 0);
}

static bool pretty(sk_invocation *call) {
    return add_value(&(style){call, .pretty = true}, sk_json_argument(call, 0), 0);
}

static bool strip_nulls(sk_invocation *call) {
    return add_value(&(style){call, .strip_nulls = true, .tight = true}, sk_json_argument(call, 0), 0);
}

/* ---- Comparing ---- */

/* A number without the zeroes that end its fraction. */
static const char *plain_number(sk_invocation *call, sk_json_span value) {
    if (!add_number(call, value))
        return "";
    if (memchr(call->out.data, '.', call->out.size) != NULL) {
        while (call->out.data[call->out.size - 1] == '0')
            call->out.size--;
        call->out.size -= call->out.data[call->out.size - 1] == '.';
    }
    const char *text = sk_arena_text(call->arena, sk_buffer_text(&call->out));
    call->out.size = 0;
    return text;
}

static bool is_number(sk_json_span value) {
    return *value.start == '-' || isdigit((unsigned char)*value.start);
}

static int sign_of(long double difference) {
    return (difference > 0) - (difference < 0);
}

/* Null comes first, then strings, numbers, false, true, arrays and objects. The smaller container comes
 * first. */
static int order_of(sk_invocation *call, sk_json_span left, sk_json_span right, int depth) {
    static const char kinds[] = "n\"0ft[{";
    if (is_number(left) && is_number(right)) {
        const char *a = plain_number(call, left);
        const char *b = plain_number(call, right);
        int order = sign_of(strtold(a, NULL) - strtold(b, NULL));
        return order != 0 ? order : *a == '-' ? strcmp(b, a) : strcmp(a, b);
    }
    if (*left.start != *right.start)
        return (int)strcspn(kinds, (char[]){is_number(left) ? '0' : *left.start, '\0'}) -
               (int)strcspn(kinds, (char[]){is_number(right) ? '0' : *right.start, '\0'});
    if (*left.start == '"')
        return strcmp(sk_json_unquote(call->arena, left), sk_json_unquote(call->arena, right));
    if (depth == DEEPEST)
        return fail_depth(call);
    sk_json_members a = canonical_members(call->arena, left);
    sk_json_members b = canonical_members(call->arena, right);
    int order = (a.count > b.count) - (a.count < b.count);
    for (size_t i = 0; order == 0 && i < a.count; i++) {
        order = a.items[i].key != NULL ? strcmp(a.items[i].key, b.items[i].key) : 0;
        order = order != 0 ? order : order_of(call, a.items[i].value, b.items[i].value, depth + 1);
    }
    return order;
}

static bool compare(sk_invocation *call) {
    SK_RESULT(call, int64_t) = order_of(call, sk_json_argument(call, 0), sk_json_argument(call, 1), 0);
    return call->error.kind == SK_ERROR_NONE;
}

/* Whether `whole` contains `part`. The caller looks for an error afterwards. */
static bool matches(sk_invocation *call, sk_json_span whole, sk_json_span part, int depth) {
    if (!sk_json_is_container(whole) || *whole.start != *part.start)
        return order_of(call, whole, part, depth) == 0;
    if (depth == DEEPEST)
        return fail_depth(call);
    sk_json_members have = canonical_members(call->arena, whole);
    sk_json_members wanted = canonical_members(call->arena, part);
    bool found = true;
    for (size_t i = 0; found && i < wanted.count; i++) {
        const char *key = wanted.items[i].key;
        found = false;
        for (size_t j = 0; !found && j < have.count; j++)
            found = (key == NULL || strcmp(key, have.items[j].key) == 0) &&
                    matches(call, have.items[j].value, wanted.items[i].value, depth + 1);
    }
    return found;
}

/* At the top, an array also contains each of its scalars. */
static bool contains(sk_invocation *call) {
    sk_json_span whole = sk_json_argument(call, 0);
    sk_json_span part = sk_json_argument(call, 1);
    if (*whole.start == '[' && !sk_json_is_container(part))
        part = sk_json_span_of(sk_arena_format(call->arena, "[%s]", part.start));
    SK_RESULT(call, bool) = matches(call, whole, part, 0);
    return call->error.kind == SK_ERROR_NONE;
}

/* The key of an object's member, or the content of an array's string; else NULL. */
static const char *name_of(sk_arena *arena, const sk_json_member *member) {
    return member->key != NULL || *member->value.start != '"' ? member->key
                                                              : sk_json_unquote(arena, member->value);
}

static sk_json_members members_or_self(sk_arena *arena, sk_json_span value, bool as_array) {
    sk_json_members members = {0};
    if (*value.start == '[' || (*value.start == '{' && !as_array))
        return sk_json_members_of(arena, value);
    SK_PUSH(arena, members, (sk_json_member){NULL, value});
    return members;
}

/* The last argument asks for all of the names, rather than any. */
static bool has_names(sk_invocation *call) {
    sk_json_members members = members_or_self(call->arena, sk_json_argument(call, 0), false);
    sk_texts names = sk_texts_argument(call, 1);
    bool all = SK_ARGUMENT(call, 2, bool);
    bool result = all;
    SK_EACH (name, names) {
        bool found = false;
        for (size_t i = 0; *name != NULL && !found && i < members.count; i++) {
            const char *candidate = name_of(call->arena, &members.items[i]);
            found = candidate != NULL && strcmp(candidate, *name) == 0;
        }
        result = *name == NULL || found == all ? result : !all;
    }
    SK_RESULT(call, bool) = result;
    return true;
}

/* ---- Changing ---- */

/* A member with no value is left out. */
static sk_json_span rebuild(sk_arena *arena, char opening, sk_json_members members) {
    sk_buffer text = {0};
    sk_buffer_add(&text, &opening, 1);
    SK_EACH (member, members) {
        if (member->value.start == NULL)
            continue;
        if (member->key != NULL) {
            sk_json_add_string(&text, member->key);
            sk_buffer_add_text(&text, ":");
        }
        sk_json_add_span(&text, member->value);
        sk_buffer_add_text(&text, ",");
    }
    sk_buffer_add_text(&text, opening == '{' ? "}" : "]");
    return sk_json_span_of(sk_buffer_finish(&text, arena));
}

static bool concatenate(sk_invocation *call) {
    sk_json_span left = sk_json_argument(call, 0);
    sk_json_span right = sk_json_argument(call, 1);
    bool objects = *left.start == '{' && *right.start == '{';
    sk_json_members members = members_or_self(call->arena, left, !objects);
    sk_json_members more = members_or_self(call->arena, right, !objects);
    SK_EACH (member, more)
        SK_PUSH(call->arena, members, *member);
    return add_value(&(style){call}, rebuild(call->arena, objects ? '{' : '[', members), 0);
}

static bool fail_scalar(sk_invocation *call) {
    return sk_fail(&call->error, SK_STATE_BAD_VALUE, "cannot change a part of a JSON scalar");
}

static bool delete_names(sk_invocation *call) {
    sk_json_span value = sk_json_argument(call, 0);
    sk_json_members members = sk_json_members_of(call->arena, value);
    sk_texts names = sk_texts_argument(call, 1);
    SK_EACH (member, members) {
        const char *name = name_of(call->arena, member);
        SK_EACH (unwanted, names)
            if (name != NULL && *unwanted != NULL && strcmp(name, *unwanted) == 0)
                member->value.start = NULL;
    }
    return sk_json_is_container(value)
               ? add_value(&(style){call}, rebuild(call->arena, *value.start, members), 0)
               : fail_scalar(call);
}

typedef enum {
    DELETE,
    REPLACE,
    REPLACE_OR_ADD,
    INSERT_BEFORE,
    INSERT_AFTER
} edit_kind;

static void insert_member(sk_arena *arena, sk_json_members *members, size_t place, sk_json_member member) {
    SK_PUSH(arena, *members, member);
    memmove(&members->items[place + 1], &members->items[place], (members->count - 1 - place) * sizeof member);
    members->items[place] = member;
}

static bool edit(sk_invocation *call, sk_json_span *value, sk_texts path, size_t depth, edit_kind kind) {
    if (depth == path.count || !sk_json_is_container(*value))
        return true;
    const char *step = path.items[depth];
    bool object = *value->start == '{';
    if (step == NULL || (!object && (step[0] == '\0' || step[strspn(step, "+-0123456789")] != '\0')))
        return sk_fail(&call->error, "22P02", "path element at position %zu is not %s", depth + 1,
                       object ? "a key" : "an integer");
    if (depth == DEEPEST)
        return fail_depth(call);
    sk_json_members members = canonical_members(call->arena, *value);
    sk_json_member *found = sk_json_find(members, step);
    sk_json_member added = {object ? step : NULL,
                            kind == DELETE ? (sk_json_span){0} : sk_json_argument(call, 2)};
    if (depth + 1 < path.count) {
        if (found != NULL && !edit(call, &found->value, path, depth + 1, kind))
            return false;
    } else if (found == NULL) {
        if (kind >= REPLACE_OR_ADD)
            insert_member(call->arena, &members, !object && step[0] == '-' ? 0 : members.count, added);
    } else if (kind <= REPLACE_OR_ADD) {
        *found = added;
    } else if (object) {
        return sk_fail(&call->error, SK_STATE_BAD_VALUE, "cannot replace existing key");
    } else {
        insert_member(call->arena, &members, (size_t)(found - members.items) + (kind == INSERT_AFTER), added);
    }
    *value = rebuild(call->arena, *value->start, members);
    return true;
}

static bool edit_path(sk_invocation *call, edit_kind kind) {
    sk_json_span value = sk_json_argument(call, 0);
    if (!sk_json_is_container(value))
        return fail_scalar(call);
    return edit(call, &value, sk_texts_argument(call, 1), 0, kind) && add_value(&(style){call}, value, 0);
}

static bool delete_path(sk_invocation *call) {
    return edit_path(call, DELETE);
}

static bool set(sk_invocation *call) {
    return edit_path(call, SK_ARGUMENT(call, 3, bool) ? REPLACE_OR_ADD : REPLACE);
}

static bool insert(sk_invocation *call) {
    return edit_path(call, SK_ARGUMENT(call, 3, bool) ? INSERT_AFTER : INSERT_BEFORE);
}

const sk_function sk_jsonb_functions[] = {
    {"postgres_jsonb", "j:j", canonical, SK_MAY_FAIL},
    {"postgres_jsonb_pretty", "j:t", pretty, SK_MAY_FAIL},
    {"postgres_json_strip_nulls", "j:j", strip_nulls, SK_MAY_FAIL},
    {"postgres_jsonb_contains", "jj:b", contains, SK_MAY_FAIL},
    {"postgres_jsonb_compare", "jj:i", compare, SK_MAY_FAIL},
    {"postgres_jsonb_has", "jTb:b", has_names},
    {"postgres_jsonb_concat", "jj:j", concatenate, SK_MAY_FAIL},
    {"postgres_jsonb_delete", "jT:j", delete_names, SK_MAY_FAIL},
    {"postgres_jsonb_delete_path", "jT:j", delete_path, SK_MAY_FAIL},
    {"postgres_jsonb_set", "jTjb:j", set, SK_MAY_FAIL},
    {"postgres_jsonb_insert", "jTjb:j", insert, SK_MAY_FAIL},
    {0},
};
