/* Columns from key=value folders, named, ordered and typed as DuckDB's hive partitioning does it. */
#include "worker/source/folder/partition.h"
#include "worker/source/text/values.h"

#include <ctype.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *key;
    const char *value;
} folder_pair;

/* Undoes percent-encoding, unless that gives something other than text. */
static const char *decode(sk_arena *arena, const char *encoded) {
    size_t size = 0;
    char *decoded = evhttp_uridecode(encoded, false, &size);
    json_t *valid = decoded && strlen(decoded) == size ? json_string(decoded) : NULL;
    const char *text = valid ? sk_arena_text(arena, decoded) : encoded;
    json_decref(valid);
    free(decoded);
    return text;
}

static int compare_pairs(const void *a, const void *b) {
    return strcmp(((const folder_pair *)a)->key, ((const folder_pair *)b)->key);
}

/* month=01 is text, as 007 is in a file, unless the options declare a number. */
static void drop_leading_zeros(const json_t *options, folder_pair *pair) {
    const sk_type *declared = sk_declared_type(options, pair->key);
    while (declared && sk_kind_is_number(declared->kind) && pair->value && pair->value[0] == '0' &&
           isdigit((unsigned char)pair->value[1]))
        pair->value++;
}

static void add_column(json_t *part, const folder_pair *pair) {
    json_t *column =
        json_pack("{ss ss sb sb}", "name", pair->key, "type",
                  pair->value ? sk_folder_value_type(pair->value) : sk_type_plain(SK_KIND_UNKNOWN)->sql,
                  "loose", true, "folder", true);
    json_object_set_new(json_object_get(part, "values"), pair->key,
                        pair->value ? json_string(pair->value) : json_null());

    /* The folder overrides a column of the same name in the file. */
    json_t *columns = json_object_get(part, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        if (strcasecmp(sk_member_text(json_array_get(columns, i), "name"), pair->key) == 0) {
            json_array_set_new(columns, i, column);
            return;
        }
    }
    json_array_append_new(columns, column);
}

void sk_part_add_folder_columns(sk_arena *arena, const json_t *options, json_t *part) {
    SK_LIST(folder_pair) pairs = {0};
    /* The first folder names the table. */
    char *slash = strchr(sk_arena_text(arena, sk_member_text(part, "name")), '/');
    for (char *next; slash && (next = strchr(slash + 1, '/')) != NULL; slash = next) {
        *next = '\0';
        char *key = slash + 1;
        char *equals = strchr(key, '=');
        if (!equals || equals == key)
            continue;
        *equals = '\0';
        const char *value = equals + 1;
        bool is_null = strcasecmp(value, "NULL") == 0 || strcmp(value, "__HIVE_DEFAULT_PARTITION__") == 0;
        SK_PUSH(arena, pairs, (folder_pair){decode(arena, key), is_null ? NULL : decode(arena, value)});
    }
    /* An empty file has no columns, and should add none. */
    if (pairs.count == 0 || json_array_size(json_object_get(part, "columns")) == 0)
        return;
    qsort(pairs.items, pairs.count, sizeof *pairs.items, compare_pairs);
    json_object_set_new(part, "values", json_object());
    SK_EACH (pair, pairs) {
        drop_leading_zeros(options, pair);
        add_column(part, pair);
    }
}
