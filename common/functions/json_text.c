#include "common/functions/json_text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\n\r"

static const char *skip_string(const char *at) {
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
        at += 1 + (at[1] != '\0');
    return at + (*at != '\0');
}

static const char *skip_container(const char *at) {
    size_t depth = 0;
    do {
        depth += (size_t)((*at == '{' || *at == '[') - (*at == '}' || *at == ']'));
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (depth > 0 && *(at += strcspn(at, "{}[]\"")) != '\0');
    return at;
}

sk_json_span sk_json_span_of(const char *text) {
    const char *start = text + strspn(text, SPACES);
    return (sk_json_span){start, *start == '"'                    ? skip_string(start)
                                 : *start == '{' || *start == '[' ? skip_container(start)
                                                                  : start + strcspn(start, ",:]}" SPACES)};
}

sk_json_members sk_json_members_of(sk_arena *arena, sk_json_span value) {
    sk_json_members members = {0};
    for (const char *at = value.start + 1; sk_json_is_container(value) && at < value.end;) {
        sk_json_member member = {NULL, sk_json_span_of(at + strspn(at, "," SPACES))};
        if (*value.start == '{') {
            if (*member.value.start != '"')
                break;
            member.key = sk_json_unquote(arena, member.value);
            member.value = sk_json_span_of(member.value.end + strspn(member.value.end, ":" SPACES));
        }
        if (member.value.start == member.value.end)
            break;
        SK_PUSH(arena, members, member);
        at = member.value.end;
    }
    return members;
}

sk_json_member *sk_json_find(sk_json_members members, const char *step) {
    if (members.count == 0 || step == NULL)
        return NULL;
    if (members.items[0].key == NULL) {
        char *end;
        long index = strtol(step, &end, 10);
        index += index < 0 ? (long)members.count : 0;
        return end != step && *end == '\0' && index >= 0 && index < (long)members.count
                   ? &members.items[index]
                   : NULL;
    }
    for (size_t i = members.count; i-- > 0;)
        if (strcmp(members.items[i].key, step) == 0)
            return &members.items[i];
    return NULL;
}

const char *sk_json_unquote(sk_arena *arena, sk_json_span value) {
    size_t size = (size_t)(value.end - value.start);
    if (*value.start != '"' || size < 2)
        return *value.start == 'n' ? NULL : sk_arena_text_n(arena, value.start, size);
    /* One that holds \u0000 keeps its escapes, as no text can hold that character. */
    json_t *decoded =
        memchr(value.start, '\\', size) != NULL ? json_loadb(value.start, size, JSON_DECODE_ANY, NULL) : NULL;
    const char *text = decoded != NULL ? sk_arena_text(arena, json_string_value(decoded))
                                       : sk_arena_text_n(arena, value.start + 1, size - 2);
    json_decref(decoded);
    return text;
}

void sk_json_add_span(sk_buffer *out, sk_json_span value) {
    sk_buffer_add(out, value.start, (size_t)(value.end - value.start));
}

void sk_json_add_string(sk_buffer *out, const char *text) {
    static const char special[] = "\"\\\b\f\n\r\t";
    sk_buffer_add_text(out, "\"");
    for (; *text != '\0'; text++) {
        const char *found = strchr(special, *text);
        if (found != NULL)
            sk_buffer_format(out, "\\%c", "\"\\bfnrt"[found - special]);
        else if ((unsigned char)*text < ' ')
            sk_buffer_format(out, "\\u%04x", *text);
        else
            sk_buffer_add(out, text, 1);
    }
    sk_buffer_add_text(out, "\"");
}
