#include "coordinator/source/holdings.h"

#include <string.h>

enum {
    SHOWS_FILES = 1,
    SHOWS_DATABASE = 2,
    SHOWS_OLD_FILES = 4, /* some that the worker held before */
};

sk_holdings sk_holdings_begin(sk_listing *listing, sk_listed_tables *tables, const sk_source_peers *peers,
                              sk_mounts recorded, json_t *mounts) {
    sk_holdings self = {listing, tables, peers, sk_mounts_print(recorded), mounts, json_object()};
    if (!listing->seen || recorded.count == 0 || json_equal(self.old_mounts, mounts)) {
        json_decref(self.old_mounts);
        self.old_mounts = self.new_mounts = NULL;
    }
    return self;
}

static bool is_on_another_file_system(const sk_holdings *self, const char *name) {
    if (!self->old_mounts || *name == *SK_DATABASE_PREFIX)
        return false;
    for (size_t length = strlen(name);; length--) {
        if (length > 0 && name[length] != '/')
            continue;
        const json_t *before = json_object_getn(self->old_mounts, name, length);
        const json_t *after = json_object_getn(self->new_mounts, name, length);
        if (before || after || length == 0)
            return !json_equal(before, after);
    }
}

static uint64_t evidence_of(const sk_holdings *self, const sk_table_version *version) {
    return sk_member_count(self->evidence, version->key);
}

static sk_listed_table *open_table(sk_listed_tables *tables, const char *name) {
    return sk_listed_open(tables, SK_SOURCE_WORKERS, NULL, name);
}

/* ---- What a listing names ---- */

/* A report on a database speaks for the workers that are away and last saw the same server. */
static sk_numbers list_holders(const sk_holdings *self, sk_arena *arena, const sk_file *old,
                               sk_file_kind kind) {
    const sk_copy *copy;
    if (kind != SK_FILE_DATABASE)
        return self->listing->holders;
    sk_numbers holders = {0};
    SK_PUSH(arena, holders, self->listing->holders.items[0]);
    if (sk_file_holder(old, holders.items[0], &copy))
        SK_EACH (holder, copy->holders)
            if (!sk_source_peers_find_id(self->peers, holder->worker))
                sk_numbers_add(arena, &holders, holder->worker);
    return holders;
}

static bool holds(const sk_file *file, uint32_t worker, const sk_copy *listed) {
    const sk_copy *copy;
    const sk_holder *holder = sk_file_holder(file, worker, &copy);
    return holder && holder->state != SK_HOLDER_MISSING && sk_copies_are_one(copy, listed) &&
           (!listed->description || sk_descriptions_equal(copy->description, listed->description));
}

/* What is known of a copy stays known, even if the worker that moves was its last holder. */
static void add_copy(sk_arena *arena, sk_file *draft, const sk_file *old, sk_copy listed,
                     sk_numbers holders) {
    for (size_t i = 0; old && i < old->copies.count; i++) {
        const sk_copy *known = &old->copies.items[i];
        if (!listed.description && sk_copies_are_one(known, &listed))
            listed.description = known->description;
        if (known->digest && sk_copies_have_one_content(known, &listed))
            listed.digest = known->digest;
    }
    SK_EACH (worker, holders)
        sk_file_add_holder(arena, draft, &listed, (sk_holder){*worker})->description = listed.description;
}

typedef SK_LIST(sk_copy) copy_list;

static void hold(sk_holdings *self, sk_arena *arena, const char *table, sk_file draft, const sk_file *old,
                 copy_list listed) {
    const sk_copy *held;
    sk_numbers holders = list_holders(self, arena, old, draft.kind);
    bool unchanged = listed.count == 1 && (draft.kind != SK_FILE_DATABASE || (old && old->copies.count == 1));
    SK_EACH (worker, holders)
        unchanged &= holds(old, *worker, listed.items);
    if (unchanged)
        return;
    if (old)
        draft = sk_file_draft(arena, old);
    /* Under a mount that has failed there may lie an old file of the same name. */
    bool is_impostor = sk_file_holder(old, holders.items[0], &held) && held->size != listed.items->size &&
                       is_on_another_file_system(self, draft.item.key);
    self->listing->found_missing |= is_impostor;
    SK_EACH (worker, holders) {
        if (is_impostor)
            sk_file_set_holder_state(&draft, *worker, SK_HOLDER_MISSING);
        else
            sk_file_remove_holder(&draft, *worker);
    }
    for (size_t i = 0; !is_impostor && i < listed.count; i++)
        add_copy(arena, &draft, old, listed.items[i], holders);
    sk_listed_set_file(open_table(self->tables, table), draft.item.key, sk_file_create(&draft));
}

/* A file that is missing stays so: that the worker does not have it is no news. */
static void let_go(sk_holdings *self, sk_arena *arena, const char *table, const sk_file *old, bool missing) {
    sk_file draft = sk_file_draft(arena, old);
    sk_numbers holders = list_holders(self, arena, old, old->kind);
    bool changed = false;
    SK_EACH (worker, holders) {
        const sk_holder *holder = sk_file_holder(old, *worker, NULL);
        bool stays =
            holder && holder->state == SK_HOLDER_MISSING && (missing || old->kind != SK_FILE_UNREACHABLE);
        self->listing->found_missing |= stays;
        if (!holder || stays)
            continue;
        changed = true;
        self->listing->found_missing |= missing && holder->state == SK_HOLDER_PRESENT;
        if (missing && holder->state == SK_HOLDER_PRESENT)
            sk_file_set_holder_state(&draft, *worker, SK_HOLDER_MISSING);
        else
            sk_file_remove_holder(&draft, *worker);
    }
    if (changed)
        sk_listed_set_file(open_table(self->tables, table), old->item.key, sk_file_create(&draft));
}

static bool parse_copy(sk_arena *arena, const json_t *entry, const sk_table_version *version,
                       sk_file_kind kind, copy_list *copies, sk_error *error) {
    const json_t *part = json_object_get(entry, "description");
    sk_copy copy = {sk_member_text(entry, "stamp"), sk_member_text(entry, "identity"),
                    sk_member_text(entry, "reading"), .size = sk_member_count(entry, "size")};
    if (part) {
        sk_map shapes = version ? sk_version_shapes(version) : (sk_map){0};
        copy.description = sk_description_parse(part, &shapes, error);
        sk_map_clear(&shapes);
    }
    SK_PUSH(arena, *copies, copy);
    if (kind == SK_FILE_PLAIN)
        return copy.stamp && (!part || copy.description);
    return copy.stamp && copy.description && copy.description->label &&
           (kind == SK_FILE_DATABASE || (kind == SK_FILE_UNREACHABLE && copy.description->problem));
}

static void note_evidence(sk_holdings *self, const char *table, const sk_file *old, sk_file_kind kind) {
    const sk_table_version *version = sk_listed_version(self->tables, SK_SOURCE_WORKERS, NULL, table);
    uint64_t shown = kind == SK_FILE_DATABASE ? SHOWS_DATABASE : kind == SK_FILE_PLAIN ? SHOWS_FILES : 0;
    if (kind == SK_FILE_PLAIN && sk_file_holder(old, self->listing->holders.items[0], NULL))
        shown |= SHOWS_OLD_FILES;
    if (shown & ~evidence_of(self, version))
        json_object_set_new(self->evidence, version->key,
                            json_integer((json_int_t)(shown | evidence_of(self, version))));
}

static bool take_file(sk_holdings *self, sk_arena *arena, const json_t *entry,
                      const sk_table_version *version, const sk_file *old, sk_error *error) {
    const char *table = sk_member_text(entry, "table");
    const json_t *several = json_object_get(entry, "copies");
    sk_file_kind kind = SK_FILE_PLAIN;
    copy_list listed = {0};
    bool ok = (!json_object_get(entry, "kind") || sk_file_kind_parse(sk_member_text(entry, "kind"), &kind)) &&
              (!old || old->kind == kind);
    for (size_t i = 0; ok && i < SK_MAX(json_array_size(several), 1); i++)
        ok = parse_copy(arena, several ? json_array_get(several, i) : entry, version, kind, &listed, error);
    if (ok) {
        hold(self, arena, table, sk_file_draft_new(sk_member_text(entry, "name"), kind), old, listed);
        note_evidence(self, table, old, kind);
    }
    SK_EACH (copy, listed)
        sk_item_release(copy->description);
    return ok;
}

bool sk_holdings_take(sk_holdings *self, const json_t *entry, sk_error *error) {
    const char *table = sk_member_text(entry, "table");
    const sk_table_version *version = sk_listed_version(self->tables, SK_SOURCE_WORKERS, NULL, table);
    const sk_file *old =
        version ? sk_item_retain(sk_map_get(version->files, sk_member_text(entry, "name"))) : NULL;
    sk_arena *arena = sk_arena_create();
    bool ok = true;
    if (!sk_member_flag(entry, "gone"))
        ok = take_file(self, arena, entry, version, old, error);
    else if (old)
        let_go(self, arena, table, old, sk_member_flag(entry, "lost") && old->kind == SK_FILE_PLAIN);
    sk_arena_destroy(arena);
    sk_item_release(old);
    return ok;
}

/* ---- What a complete listing leaves out ---- */

typedef struct {
    sk_holdings *holdings;
    const sk_table_version *version;
} absence_search;

static bool is_out_of_reach(const sk_holdings *self, const char *name) {
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        if (json_object_getn(self->listing->seen, name, (size_t)(slash - name) + 1))
            return true;
    return is_on_another_file_system(self, name);
}

static void judge_absence(void *context, const void *item) {
    const absence_search *search = context;
    sk_holdings *self = search->holdings;
    const sk_file *file = item;
    bool is_held = false;
    SK_EACH (worker, self->listing->holders)
        is_held |= sk_file_holder(file, *worker, NULL) != NULL;
    if (!is_held || json_object_get(self->listing->seen, file->item.key))
        return;
    uint64_t needed = file->kind == SK_FILE_DATABASE ? SHOWS_DATABASE
                      : file->kind == SK_FILE_PLAIN  ? SHOWS_OLD_FILES
                                                     : SHOWS_FILES;
    bool missing = !(evidence_of(self, search->version) & needed) ||
                   (file->kind == SK_FILE_PLAIN && is_out_of_reach(self, file->item.key));
    sk_arena *arena = sk_arena_create();
    let_go(self, arena, search->version->definition->name, file, missing);
    sk_arena_destroy(arena);
}

void sk_holdings_end(sk_holdings *self, bool whole) {
    sk_map versions = whole ? sk_listed_versions(self->tables, SK_SOURCE_WORKERS) : (sk_map){0};
    SK_MAP_EACH(sk_table_version, version, versions) {
        const char *name = version->definition->name;
        sk_map_visit(version->files, judge_absence, &(absence_search){self, version});
        if (evidence_of(self, version) &&
            (version->troubled.count || sk_listed_find(self->tables, SK_SOURCE_WORKERS, NULL, name)))
            sk_listed_hold_worker(open_table(self->tables, name), self->listing->holders.items[0]);
    }
    sk_map_clear(&versions);
    json_decref(self->old_mounts);
    json_decref(self->evidence);
}

/* ---- All that one worker holds ---- */

typedef struct {
    sk_listed_tables *tables;
    const char *table;
    uint32_t worker;
    bool all;
    size_t count;
} surrender;

static void give_up_file(void *context, const void *item) {
    surrender *self = context;
    const sk_file *file = item;
    const sk_holder *holder = sk_file_holder(file, self->worker, NULL);
    bool removes = holder && (self->all || holder->state == SK_HOLDER_MISSING);
    if (!removes && !(holder && file->kind == SK_FILE_UNREACHABLE && holder->state == SK_HOLDER_PRESENT))
        return;
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft(arena, file);
    if (removes)
        sk_file_remove_holder(&draft, self->worker);
    else
        sk_file_set_holder_state(&draft, self->worker, SK_HOLDER_ACCEPTED);
    sk_listed_table *table = open_table(self->tables, self->table);
    sk_listed_set_file(table, file->item.key, sk_file_create(&draft));
    table->urgent = true;
    self->count++;
    sk_arena_destroy(arena);
}

size_t sk_holdings_give_up(sk_listed_tables *tables, uint32_t worker, bool all) {
    surrender self = {tables, NULL, worker, all};
    sk_map versions = sk_listed_versions(tables, SK_SOURCE_WORKERS);
    SK_MAP_EACH(sk_table_version, version, versions) {
        self.table = version->definition->name;
        sk_map_visit(version->files, give_up_file, &self);
    }
    sk_map_clear(&versions);
    /* The version that is shown of a table being held back may name the worker too. */
    SK_MAP_EACH(sk_listed_table, table, tables->open)
    ((sk_listed_table *)table)->urgent |= all;
    return self.count;
}

typedef struct {
    const char *table;
    uint32_t workers[2];
    json_t *files;
} comparison;

static void compare_file(void *context, const void *item) {
    const comparison *self = context;
    const sk_file *file = item;
    const sk_copy *copies[2] = {0};
    sk_file_holder(file, self->workers[0], &copies[0]);
    sk_file_holder(file, self->workers[1], &copies[1]);
    if (copies[0] != copies[1] && file->kind != SK_FILE_DATABASE)
        json_array_append_new(self->files,
                              json_pack("{ss ss}", "table", self->table, "name", file->item.key));
}

json_t *sk_holdings_compare(const sk_listed_tables *tables, uint32_t first, uint32_t second) {
    comparison self = {NULL, {first, second}, json_array()};
    sk_map versions = sk_listed_versions(tables, SK_SOURCE_WORKERS);
    SK_MAP_EACH(sk_table_version, version, versions) {
        self.table = version->definition->name;
        sk_map_visit(version->files, compare_file, &self);
    }
    sk_map_clear(&versions);
    return self.files;
}
