#include "skein/report.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_DIGITS = 16
};

static bool skip_text(const char **at, const char *text) {
    size_t length = strlen(text);
    bool found = strncmp(*at, text, length) == 0;
    *at += found ? length : 0;
    return found;
}

/* Sixteen hexadecimal digits, and perhaps numbers after dashes. `digits` may be NULL. */
static bool skip_key(const char **at, char *digits) {
    if (strspn(*at, "0123456789abcdef") != KEY_DIGITS)
        return false;
    if (digits)
        memcpy(digits, *at, KEY_DIGITS);
    *at += strspn(*at, "0123456789abcdef-");
    return true;
}

bool sk_written_name_parse(const char *name, sk_written_name *parts) {
    for (const char *at = name && strstr(name, "://") ? name : NULL;
         at && (at = strstr(at + 1, "/" SK_ROOT_DURABLE "/"));)
        name = at + 1;
    *parts = (sk_written_name){.temporary = name && skip_text(&name, SK_ROOT_TEMPORARY "/")};
    if (!name || !(parts->temporary || skip_text(&name, SK_ROOT_DURABLE "/")) ||
        !skip_key(&name, parts->owner) || !skip_text(&name, "/"))
        return false;
    const char *write = name;
    if (!skip_key(&name, parts->epoch))
        return false;
    parts->number = write[KEY_DIGITS] == '-' ? strtoull(write + KEY_DIGITS + 1, NULL, 16) : 0;
    return skip_text(&name, "/") && skip_key(&name, NULL) && strcmp(name, ".parquet") == 0;
}

const char *sk_json_dump(sk_arena *arena, const json_t *value) {
    size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    char *text = sk_arena_allocate(arena, size + 1);
    json_dumpb(value, text, size, JSON_COMPACT | JSON_ENCODE_ANY);
    return text;
}

static int append(const char *bytes, size_t size, void *buffer) {
    sk_buffer_add(buffer, bytes, size);
    return 0;
}

void sk_json_add(sk_buffer *buffer, json_t *value) {
    json_dump_callback(value, append, buffer, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}
