#include "coordinator/source/describer.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_FILES = 256,
    BATCH_BYTES = 64 << 20, /* so that large files are shared out one by one */
};

static char *key_of(const json_t *entry) {
    const char *reading = sk_member_text(entry, "reading");
    return sk_format("%s %s/%s", sk_member_text(entry, "stamp"), reading ? reading : "",
                     sk_member_text(entry, "name"));
}

static bool needs_digest(const sk_file *file, const sk_copy *copy, sk_placement placement) {
    bool has_rival = false;
    SK_EACH (other, file->copies) {
        if (other->size != copy->size)
            return false;
        has_rival |= !sk_copies_have_one_content(copy, other);
    }
    return has_rival && !copy->digest && placement != SK_PLACEMENT_SHARDED;
}

static bool can_read(const sk_source_peer *peer, const sk_copy *copy) {
    const sk_holder *holder = sk_copy_holder(copy, peer->id);
    return holder ? holder->state == SK_HOLDER_PRESENT : sk_copy_holder(copy, SK_ANY_WORKER) != NULL;
}

/* Returns the bytes that it adds to the batch. */
static uint64_t add_to_batch(sk_listed_table *table, const sk_source_peer *peer, const sk_file *file,
                             json_t *batch) {
    sk_placement placement = table->working->definition->placement;
    SK_EACH (copy, file->copies) {
        bool digest = needs_digest(file, copy, placement);
        if (!can_read(peer, copy) || (copy->description && !digest))
            continue;
        json_t *entry = json_pack("{ss sI ss ss* ss* sb sb}", "name", file->item.key, "size",
                                  (json_int_t)copy->size, "stamp", copy->stamp, "identity", copy->identity,
                                  "reading", copy->reading, "describe", !copy->description, "digest", digest);
        char *key = key_of(entry);
        bool is_free = json_object_get(table->asked, key) == NULL;
        if (is_free) {
            json_object_set_new_nocheck(table->asked, key, json_true());
            json_array_append(batch, entry);
        }
        free(key);
        json_decref(entry);
        return is_free ? copy->size : 0;
    }
    return 0;
}

static void give_batch(const sk_source_peers *peers, sk_listed_table *table, const sk_source_peer *peer) {
    const sk_table_version *version = table->working;
    const char *cursor = sk_member_text(table->cursors, peer->item.key);
    json_t *batch = json_array();
    uint64_t bytes = 0;
    for (const sk_file *file; json_array_size(batch) < BATCH_FILES && bytes < BATCH_BYTES &&
                              (file = sk_map_after(version->troubled, cursor)) != NULL;
         cursor = file->item.key)
        if (sk_verdict_is_pending(sk_file_judge(file, version->definition->placement)))
            bytes += add_to_batch(table, peer, file, batch);
    if (cursor)
        json_object_set_new_nocheck(table->cursors, peer->item.key, json_string_nocheck(cursor));
    if (json_array_size(batch) > 0) {
        json_object_set_nocheck(table->busy, peer->item.key, batch);
        sk_source_peer_tell(peers, peer,
                            json_pack("{s{ss ss ss* sO}}", "describe", "key", table->item.key, "table",
                                      version->definition->name, "options", version->definition->properties,
                                      "files", batch));
    }
    json_decref(batch);
}

static void ask_about_doubts(sk_source_peers *peers, sk_listed_table *table, sk_source_peer *peer) {
    json_t *files = json_array();
    const char *name;
    const json_t *unused;
    json_object_foreach (table->doubted, name, unused)
        if (sk_file_holder(sk_map_get(table->working->troubled, name), peer->id, NULL))
            json_array_append_new(
                files, json_pack("{ss ss}", "table", table->working->definition->name, "name", name));
    if (json_array_size(files) > 0) {
        table->last_look = sk_source_peer_look(peers, peer, json_pack("{sO}", "files", files));
        table->first_look = table->first_look ? table->first_look : table->last_look;
    }
    json_decref(files);
}

bool sk_describer_advance(sk_source_peers *peers, sk_listed_table *table) {
    if (table->first_look && sk_source_peers_have_looked(peers, table->first_look, table->last_look))
        table->first_look = 0;
    SK_MAP_EACH(sk_source_peer, peer, peers->all) {
        if (peer->id == 0 || table->working->troubled.count == 0)
            continue;
        ask_about_doubts(peers, table, (sk_source_peer *)peer);
        if (!json_object_get(table->busy, peer->item.key))
            give_batch(peers, table, peer);
    }
    json_object_clear(table->doubted);
    return table->first_look != 0 || json_object_size(table->busy) > 0;
}

static void end_batch(sk_listed_table *table, const char *worker) {
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(table->busy, worker), index, entry) {
        char *key = key_of(entry);
        json_object_del(table->asked, key);
        free(key);
    }
    json_object_del(table->busy, worker);
}

/* The file may have changed since the batch was given, and then no copy takes the answer. */
static void complete_file(sk_listed_table *table, const json_t *entry, const sk_description *description,
                          const char *digest) {
    const sk_file *file = sk_map_get(table->working->troubled, sk_member_text(entry, "name"));
    if (!file)
        return;
    sk_copy asked = {sk_member_text(entry, "stamp"), sk_member_text(entry, "identity"),
                     sk_member_text(entry, "reading"), .size = sk_member_count(entry, "size")};
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft(arena, file);
    SK_EACH (copy, draft.copies) {
        if (description && sk_copies_are_one(copy, &asked))
            copy->description = description;
        if (digest && sk_copies_have_one_content(copy, &asked))
            copy->digest = digest;
    }
    sk_listed_complete_file(table, sk_file_create(&draft));
    sk_arena_destroy(arena);
}

static bool take_answers(sk_listed_table *table, const json_t *batch, const json_t *answers,
                         sk_error *error) {
    sk_map shapes = sk_version_shapes(table->working);
    bool ok = json_array_size(answers) == json_array_size(batch);
    for (size_t i = 0; ok && i < json_array_size(batch); i++) {
        const json_t *entry = json_array_get(batch, i);
        const json_t *part = json_array_get(answers, i);
        bool described = sk_member_flag(entry, "describe") || sk_member_text(part, "problem");
        const sk_description *description = described ? sk_description_parse(part, &shapes, error) : NULL;
        ok = described ? description != NULL : sk_member_text(part, "digest") != NULL;
        complete_file(table, entry, description, sk_member_text(part, "digest"));
        sk_item_release(description);
    }
    sk_map_clear(&shapes);
    return ok;
}

bool sk_describer_receive(sk_listed_tables *tables, const sk_source_peer *peer, const json_t *described,
                          sk_error *error) {
    const char *key = sk_member_text(described, "key");
    sk_listed_table *table = key ? (sk_listed_table *)sk_map_get(tables->open, key) : NULL;
    const json_t *batch = table ? json_object_get(table->busy, peer->item.key) : NULL;
    if (!batch || !take_answers(table, batch, json_object_get(described, "parts"), error))
        return sk_fail(error, SK_STATE_PROTOCOL, "worker %s sent malformed descriptions of its files",
                       peer->item.key);
    end_batch(table, peer->item.key);
    return true;
}

void sk_describer_recall(sk_listed_tables *tables, const char *worker) {
    SK_MAP_EACH(sk_listed_table, table, tables->open) {
        end_batch((sk_listed_table *)table, worker);
        json_object_clear(table->cursors);
    }
}

void sk_describer_retry(sk_listed_tables *tables, const sk_table_version *version) {
    const sk_table_definition *definition = version->definition;
    sk_map troubled = sk_map_copy(version->troubled);
    sk_listed_table *table = sk_listed_open(tables, definition->source, definition->schema, definition->name);
    sk_arena *arena = sk_arena_create();
    SK_MAP_EACH(sk_file, file, troubled) {
        sk_verdict verdict = sk_file_judge(file, definition->placement);
        if (verdict.kind != SK_VERDICT_UNREADABLE || !verdict.copy->description->transient)
            continue;
        sk_file draft = sk_file_draft(arena, file);
        draft.copies.items[verdict.copy - file->copies.items].description = NULL;
        sk_listed_set_file(table, file->item.key, sk_file_create(&draft));
    }
    sk_arena_destroy(arena);
    sk_map_clear(&troubled);
}
