#include "worker/source/databases.h"

#include <stdlib.h>

/* Parts with one identity are one entry, with a copy for each server. */
static void add_part(json_t *entries, const char *source, const json_t *part) {
    const char *table = sk_member_text(part, "table");
    const char *server = sk_member_text(part, "server");
    char *name = sk_format("/%s", sk_member_text(part, "identity"));
    char *key = sk_format("%s %s", name, table);
    if (!json_object_get(entries, key))
        json_object_set_new(
            entries, key,
            json_pack("{ss ss ss s[]}", "table", table, "name", name, "kind", "database", "copies"));
    json_t *description = json_deep_copy(part);
    json_object_update_new(description,
                           json_pack("{ss ss}", "source", source, "label", sk_member_text(part, "name")));
    json_array_append_new(json_object_get(json_object_get(entries, key), "copies"),
                          json_pack("{ss ss ss* so}", "stamp", server ? server : "", "identity", table,
                                    "reading", sk_member_text(part, "role"), "description", description));
    free(key);
    free(name);
}

json_t *sk_databases_describe(const sk_source_site *site, sk_error *error) {
    json_t *entries = json_object();
    for (size_t kind = 0; entries && sk_source_kinds[kind]; kind++) {
        json_t *parts = json_array();
        if (!sk_source_kinds[kind]->describe(site->kind_states[kind], parts, error)) {
            json_decref(entries);
            entries = NULL;
        }
        for (size_t i = 0; entries && i < json_array_size(parts); i++)
            add_part(entries, sk_source_kinds[kind]->name, json_array_get(parts, i));
        json_decref(parts);
    }
    return entries;
}

void sk_databases_compare(json_t *before, json_t *after, sk_entries *entries) {
    const char *key;
    json_t *entry;
    json_object_foreach (before, key, entry)
        if (!json_object_get(after, key))
            sk_entries_add(entries, json_pack("{ss ss sb}", "table", sk_member_text(entry, "table"), "name",
                                              sk_member_text(entry, "name"), "gone", true));
    json_object_foreach (after, key, entry)
        if (!json_equal(entry, json_object_get(before, key)))
            sk_entries_add(entries, json_incref(entry));
}
