/* What all changes to the saved work share, and the two that drop something. */
#include "coordinator/catalog/draft.h"
#include "coordinator/catalog/internal.h"

#include <string.h>

#define STATE_DUPLICATE "42P07"
#define STATE_WRONG_KIND "42809"

sk_change *sk_change_create(const char *name, sk_saved_done done, void *context) {
    sk_arena *arena = sk_arena_create();
    sk_change *change = SK_NEW(arena, sk_change);
    *change = (sk_change){.arena = arena,
                          .name = sk_arena_text(arena, name),
                          .key = sk_fold_name(arena, name),
                          .done = done,
                          .context = context};
    return change;
}

void sk_change_submit(sk_catalog *catalog, sk_change *change) {
    TAILQ_INSERT_TAIL(&catalog->changes, change, link);
    sk_catalog_advance(catalog);
}

void sk_change_finish(sk_catalog *catalog, sk_change *change, const sk_error *error) {
    sk_open_write *write;
    TAILQ_FOREACH (write, &catalog->writes, link)
        if (write->change == change)
            break;
    if (write)
        TAILQ_REMOVE(&catalog->writes, write, link);
    bool created = change->subject && change->mode != SK_SAVE_APPEND;
    if (!change->notice && created && !catalog->state)
        change->notice = sk_arena_format(
            change->arena, "\"%s\" lasts only while this cluster runs, since the coordinator has no --state",
            change->name);
    if (change->done)
        change->done(change->context, error ? NULL : change->notice, error);
    sk_arena_destroy(change->arena);
}

static bool is_saved(const sk_change *change, const json_t *saved, const char *list) {
    return json_object_get(json_object_get(saved, list), change->key) != NULL;
}

bool sk_fail_not_written(const char *name, sk_error *error) {
    sk_fail(error, SK_STATE_FORBIDDEN,
            "table \"%s\" was not written by Skein, which never changes such a table", name);
    return sk_hint(error, "Change its files yourself, or make a copy with CREATE TABLE ... AS.");
}

bool sk_change_may_create(sk_change *change, const char *list, const sk_cluster *snapshot,
                          const json_t *saved, sk_error *error) {
    bool is_view = is_saved(change, saved, "views");
    if (!*change->name)
        return sk_fail(error, SK_STATE_SYNTAX, "a name may not be empty");
    if (!is_view && !sk_cluster_table(snapshot, change->name))
        return true;
    const char *taken =
        sk_arena_format(change->arena, "%s \"%s\" already exists", is_view ? "view" : "table", change->name);
    if (change->mode == SK_SAVE_IF_ABSENT) {
        change->notice = sk_arena_format(change->arena, "%s, skipping", taken);
        return true;
    }
    if (change->mode != SK_SAVE_REPLACE)
        return sk_fail(error, STATE_DUPLICATE, "%s", taken);
    if (is_saved(change, saved, list))
        return true;
    if (!is_view && !is_saved(change, saved, "tables"))
        return sk_fail_not_written(change->name, error);
    return sk_fail(error, STATE_WRONG_KIND, "%s, and cannot be replaced by a %s", taken,
                   is_view ? "table" : "view");
}

static bool report_absent(sk_change *change, const char *kind, sk_error *error) {
    if (!change->if_exists)
        return sk_fail(error, SK_STATE_NO_TABLE, "%s \"%s\" does not exist", kind, change->name);
    change->notice = sk_arena_format(change->arena, "%s \"%s\" does not exist, skipping", kind, change->name);
    return true;
}

static bool drop_view(sk_change *change, const sk_cluster *snapshot, json_t *saved, sk_error *error) {
    if (json_object_del(json_object_get(saved, "views"), change->key) == 0)
        return true;
    if (sk_cluster_table(snapshot, change->name))
        return sk_fail(error, STATE_WRONG_KIND, "\"%s\" is a table, not a view", change->name);
    return report_absent(change, "view", error);
}

static bool drop_table(sk_change *change, const sk_cluster *snapshot, json_t *saved, sk_error *error) {
    if (json_object_del(json_object_get(saved, "tables"), change->key) == 0)
        return true;
    if (is_saved(change, saved, "views"))
        return sk_fail(error, STATE_WRONG_KIND, "\"%s\" is a view, not a table", change->name);
    if (sk_cluster_table(snapshot, change->name))
        return sk_fail_not_written(change->name, error);
    return report_absent(change, "table", error);
}

static sk_change *create_drop(const char *name, bool if_exists, sk_change_function drop, sk_saved_done done,
                              void *context) {
    sk_change *change = sk_change_create(name, done, context);
    change->apply = drop;
    change->if_exists = if_exists;
    return change;
}

void sk_saved_drop_view(sk_catalog *catalog, const char *name, bool if_exists, sk_saved_done done,
                        void *context) {
    sk_change_submit(catalog, create_drop(name, if_exists, drop_view, done, context));
}

void sk_saved_drop_table(sk_catalog *catalog, const char *name, bool if_exists, sk_saved_done done,
                         void *context) {
    sk_change_submit(catalog, create_drop(name, if_exists, drop_table, done, context));
}
