/* Opens a worker's sources, and hands each note from the catalog to the part that answers it. */
#include "worker/source/site/site.h"

#include "skein/file.h"
#include "skein/log.h"
#include "worker/source/describers.h"
#include "worker/source/reporter.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

struct sk_sources {
    sk_source_site site;
    sk_arena *arena;
    sk_reporter *reporter;
    sk_describers *describers;
    json_t *roster; /* as the last coordinator gave it, or NULL */
    json_t *epochs; /* by owner: the newest that a coordinator has shown */
};

const sk_source_site *sk_sources_site(const sk_sources *sources) {
    return &sources->site;
}

void sk_sources_connected(sk_sources *sources) {
    sk_describers_cancel(sources->describers);
    sk_reporter_connected(sources->reporter, sources->roster);
}

/* Notes the epoch of a note's sender, and says whether no later one is known. */
static bool is_from_newest_epoch(sk_sources *sources, const json_t *body) {
    const char *owner = sk_member_text(body, "owner");
    if (!owner || sk_member_count(body, "epoch") < sk_member_count(sources->epochs, owner))
        return false;
    json_object_set(sources->epochs, owner, json_object_get(body, "epoch"));
    return true;
}

static void take_roster(sk_sources *sources, json_t *roster) {
    is_from_newest_epoch(sources, roster);
    if (sk_member_flag(roster, "complete")) {
        json_decref(sources->roster);
        sources->roster = json_incref(roster);
        return;
    }
    json_t *members = json_object_get(sources->roster, "members");
    const char *name;
    json_t *member;
    json_object_foreach (json_object_get(roster, "members"), name, member) {
        if (json_is_null(member))
            json_object_del(members, name);
        else
            json_object_set(members, name, member);
    }
}

static void take_removal(sk_sources *sources, json_t *removal) {
    if (is_from_newest_epoch(sources, removal))
        sk_reporter_remove(sources->reporter, json_object_get(removal, "files"));
    else
        sk_log(SK_LOG_WARNING, 0,
               "refused to remove files for a coordinator of epoch %" PRIu64
               ", which a newer one has replaced",
               sk_member_count(removal, "epoch"));
}

void sk_sources_receive(sk_sources *sources, sk_bytes note) {
    json_t *parsed = json_loadb((const char *)note.data, note.size, 0, NULL);
    json_t *body;
    if (sk_member_count(parsed, "version") != SK_NOTE_VERSION)
        sk_log(SK_LOG_WARNING, 0, "ignored a note from the catalog that is not of version %d",
               SK_NOTE_VERSION);
    else if ((body = json_object_get(parsed, "look")) != NULL)
        sk_reporter_look(sources->reporter, body);
    else if ((body = json_object_get(parsed, "describe")) != NULL)
        sk_describers_submit(sources->describers, body);
    else if ((body = json_object_get(parsed, "remove")) != NULL)
        take_removal(sources, body);
    else if ((body = json_object_get(parsed, "roster")) != NULL)
        take_roster(sources, body);
    json_decref(parsed);
}

void sk_sources_end_query(sk_sources *sources, uint64_t query) {
    for (size_t i = 0; sk_source_kinds[i]; i++)
        sk_source_kinds[i]->end_query(sources->site.kind_states[i], query);
}

static const char *resolve_folder(sk_arena *arena, const char *path, const char *purpose, sk_error *error) {
    char *resolved = realpath(path, NULL);
    DIR *folder = resolved ? opendir(resolved) : NULL;
    const char *result = folder ? sk_arena_text(arena, resolved) : NULL;
    if (folder)
        closedir(folder);
    else
        sk_fail_system(error, "cannot read the %s folder %s", purpose, path);
    free(resolved);
    return result;
}

static bool open_site(sk_sources *sources, const sk_source_options *options, sk_error *error) {
    sk_source_site *site = &sources->site;
    size_t kinds = 0;
    while (sk_source_kinds[kinds])
        kinds++;
    site->kind_states = SK_NEW_ARRAY(sources->arena, void *, kinds + 1);
    site->objects = options->objects;
    site->worker = sk_arena_text(sources->arena, options->worker);
    if (options->data) {
        site->folders.data = resolve_folder(sources->arena, options->data, "data", error);
        if (!site->folders.data)
            return false;
    }
    if (!sk_folder_create(options->scratch, 0700, error))
        return false;
    site->folders.scratch = resolve_folder(sources->arena, options->scratch, "scratch", error);
    bool ok = site->folders.scratch != NULL;
    for (size_t i = 0; ok && i < kinds; i++) {
        site->kind_states[i] = sk_source_kinds[i]->create(site->database, options, error);
        ok = site->kind_states[i] != NULL;
    }
    return ok;
}

sk_sources *sk_sources_create(sk_loop *loop, duckdb_database database, const sk_source_options *options,
                              sk_error *error) {
    sk_sources *sources = sk_allocate(sizeof *sources);
    *sources = (sk_sources){{.database = database}, sk_arena_create(), .epochs = json_object()};
    if (!open_site(sources, options, error)) {
        sk_sources_destroy(sources);
        return NULL;
    }
    sources->describers = sk_describers_create(loop, &sources->site, options);
    sources->reporter = sk_reporter_create(loop, &sources->site, options);
    return sources;
}

void sk_sources_destroy(sk_sources *sources) {
    if (!sources)
        return;
    sk_describers_destroy(sources->describers);
    sk_reporter_destroy(sources->reporter);
    for (size_t i = 0; sk_source_kinds[i]; i++)
        if (sources->site.kind_states[i])
            sk_source_kinds[i]->destroy(sources->site.kind_states[i]);
    json_decref(sources->roster);
    json_decref(sources->epochs);
    sk_arena_destroy(sources->arena);
    free(sources);
}
