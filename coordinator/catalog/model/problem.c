#include "coordinator/catalog/model/problem.h"

#include "coordinator/catalog/model/columns.h"
#include "coordinator/catalog/model/pack.h"

#include <string.h>

enum {
    MOST_FILES_WEIGHED = 100 /* for a fault to name, in place of a file that is only being read */
};

typedef struct {
    sk_arena *arena;
    const sk_table_definition *table;
    sk_map workers;
    const sk_file *file;
    sk_verdict verdict;
} case_file;

static const char *mention(const case_file *fault, const sk_copy *copy) {
    return sk_copy_mention(fault->arena, fault->file, copy, fault->workers);
}

static const char *holder_of(const case_file *fault, const sk_copy *copy) {
    return sk_workers_name(fault->workers, copy->holders.items[0].worker);
}

static const char *explain_missing(const case_file *fault) {
    const sk_copy *copy = fault->verdict.copy;
    bool unreachable = fault->verdict.kind == SK_VERDICT_UNREACHABLE;
    uint32_t id = sk_copy_first_holder(copy, unreachable ? SK_HOLDER_PRESENT : SK_HOLDER_MISSING)->worker;
    const sk_worker_record *worker = sk_workers_find(fault->workers, id);
    const char *name = sk_workers_name(fault->workers, id);
    const char *folder = worker && worker->folder ? worker->folder : "its data folder";
    const char *what;
    if (unreachable)
        what = sk_arena_format(fault->arena, "cannot read \"%s\" on %s, in %s: %s", copy->description->label,
                               name, folder, copy->description->problem);
    else if (fault->file->kind == SK_FILE_DATABASE)
        what = sk_arena_format(fault->arena, "worker %s has come back without the table, which was in %s",
                               name, copy->description->label);
    else
        what = sk_arena_format(fault->arena,
                               "the file \"%s\" is missing from %s on worker %s, as after a failed mount",
                               fault->file->item.key, folder, name);
    return sk_arena_format(fault->arena, "%s; bring the files back, or give them up with ACCEPT WORKER %s",
                           what, name);
}

static const char *explain_difference(const case_file *fault) {
    const sk_copy *first = fault->verdict.other;
    const sk_copy *second = fault->verdict.copy;
    if (fault->file->kind == SK_FILE_DATABASE)
        return sk_arena_format(
            fault->arena,
            "%s is a standby or a copy of %s; point both workers at one server, or start the "
            "coordinator with --placement %s=sharded if they are shards",
            mention(fault, second), mention(fault, first), fault->table->name);
    const char *names[] = {holder_of(fault, first), holder_of(fault, second)};
    bool swapped = strverscmp(names[0], names[1]) > 0; /* the same message, whichever reported first */
    const char *what = sk_arena_format(fault->arena, "\"%s\" differs between %s and %s",
                                       fault->file->item.key, names[swapped], names[!swapped]);
    if (fault->table->placement == SK_PLACEMENT_SHARED)
        return sk_arena_format(fault->arena, "%s, but --placement shared says that they are copies", what);
    return sk_arena_format(
        fault->arena,
        "%s; if one is a stale copy, update it, and if they are shards, start the coordinator with "
        "--placement %s=sharded",
        what, fault->table->name);
}

static const char *role_of(const sk_copy *copy) {
    return copy->reading ? copy->reading : "a role that sees every row";
}

static const char *explain_readings(const case_file *fault) {
    const sk_copy *first = fault->verdict.other;
    const sk_copy *second = fault->verdict.copy;
    if (fault->file->kind == SK_FILE_DATABASE)
        return sk_arena_format(
            fault->arena,
            "%s is read as %s, but as %s on %s, which may see different rows; log in as one role",
            mention(fault, first), role_of(first), role_of(second), holder_of(fault, second));
    return sk_arena_format(fault->arena, "%s is read differently on %s; give both the same _options.json",
                           mention(fault, first), holder_of(fault, second));
}

static const char *explain(const case_file *fault) {
    const sk_copy *copy = fault->verdict.copy;
    switch (fault->verdict.kind) {
    case SK_VERDICT_UNDESCRIBED:
        return sk_arena_format(fault->arena, "%s is new, and has yet to be read by a worker that is up",
                               mention(fault, copy));
    case SK_VERDICT_UNCOMPARED:
        return sk_arena_format(
            fault->arena,
            "\"%s\" is on both %s and %s, and the two cannot be compared until both workers are up "
            "and can read it",
            fault->file->item.key, holder_of(fault, fault->verdict.other), holder_of(fault, copy));
    case SK_VERDICT_UNREADABLE:
        return sk_arena_format(fault->arena, "cannot read %s: %s", mention(fault, copy),
                               copy->description->problem);
    case SK_VERDICT_DIFFERENT:
        return explain_difference(fault);
    case SK_VERDICT_READ_DIFFERENTLY:
        return explain_readings(fault);
    default:
        return explain_missing(fault);
    }
}

static const char *find_troubled_file(case_file *fault, const sk_table_version *version) {
    size_t weighed = 0;
    SK_MAP_EACH(sk_file, file, version->troubled) {
        sk_verdict verdict = sk_file_judge(file, fault->table->placement);
        if (!fault->file || !sk_verdict_is_pending(verdict)) {
            fault->file = file;
            fault->verdict = verdict;
        }
        if (!sk_verdict_is_pending(verdict) || ++weighed == MOST_FILES_WEIGHED)
            break;
    }
    return fault->file ? explain(fault) : NULL;
}

/* In a database, "Orders" and "orders" are two tables. A copy's identity is its spelling there. */
static const char *find_merged_names(sk_arena *arena, const sk_table_version *version, sk_map workers) {
    const sk_file *first = NULL;
    for (const sk_file *file = sk_map_after(version->files, SK_DATABASE_PREFIX);
         file && file->kind == SK_FILE_DATABASE; file = sk_map_after(version->files, file->item.key)) {
        first = first ? first : file;
        const sk_copy *a = first->copies.items;
        const sk_copy *b = file->copies.items;
        if (!sk_texts_equal(a->identity, b->identity))
            return sk_arena_format(
                arena, "\"%s\" in %s and \"%s\" in %s have names that differ only in case; rename one",
                a->identity, sk_copy_mention(arena, first, a, workers), b->identity,
                sk_copy_mention(arena, file, b, workers));
    }
    return NULL;
}

static const char *find_namesake(sk_arena *arena, const sk_table_version *version,
                                 const sk_catalog_state *state) {
    const sk_table_definition *table = version->definition;
    const sk_file *file = sk_map_after(version->files, NULL);
    if (!file || strcmp(table->source, SK_SOURCE_WRITTEN) == 0)
        return NULL;
    bool view = sk_state_object(state, SK_OBJECT_VIEW, table->schema, table->name) != NULL;
    if (!view && !sk_state_table(state, SK_SOURCE_WRITTEN, table->schema, table->name))
        return NULL;
    return sk_arena_format(
        arena, "a %s has the same name as %s; rename that, or use DROP %s", view ? "view" : "written table",
        sk_copy_mention(arena, file, file->copies.items, state->workers), view ? "VIEW" : "TABLE");
}

const char *sk_version_problem(sk_arena *arena, const sk_table_version *version,
                               const sk_catalog_state *state) {
    const char *problem = find_namesake(arena, version, state);
    problem = problem ? problem
                      : find_troubled_file(&(case_file){arena, version->definition, state->workers}, version);
    problem = problem ? problem : find_merged_names(arena, version, state->workers);
    return problem ? problem : version->columns->schema.problem;
}

const char *sk_workers_problem(sk_arena *arena, sk_map workers) {
    SK_MAP_EACH(sk_worker_record, worker, workers)
    if (worker->awaited)
        return sk_arena_format(
            arena,
            "worker %s was a member before the coordinator restarted, and may hold rows of it; "
            "bring the worker back, or give up its data with FORGET WORKER %s",
            worker->item.key, worker->item.key);
    return NULL;
}
