#include "coordinator/catalog/census.h"

#include "coordinator/catalog/draft.h"
#include "skein/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef SK_LIST(sk_holding) holding_list;

void sk_draft_fail(sk_draft *draft, const char *format, ...) {
    if (draft->table.problem)
        return;
    char problem[sizeof((sk_error *)NULL)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    draft->table.problem = sk_arena_text(draft->census->arena, problem);
}

const char *sk_draft_mention(const sk_draft *draft, const json_t *part, uint32_t worker) {
    return sk_arena_format(draft->scratch, "\"%s\" on %s", sk_member_text(part, "name"),
                           draft->shares.items[worker].worker);
}

/* What a worker that is away last saw of its folder is out of date if a connected one has that very folder.
 */
static const json_t *report_of_files(sk_shares shares, const sk_share *share) {
    const json_t *folder = json_object_get(share->report, "folder");
    for (size_t i = 0; !share->current && i < shares.count; i++)
        if (shares.items[i].current && json_equal(folder, json_object_get(shares.items[i].report, "folder")))
            return shares.items[i].report;
    return share->report;
}

static void add_holdings(sk_arena *arena, const json_t *report, bool files, uint32_t worker,
                         holding_list *all) {
    size_t index;
    const json_t *part;
    json_array_foreach (json_object_get(report, "parts"), index, part) {
        if ((sk_member_text(part, "stamp") != NULL) != files)
            continue;
        const json_t *columns =
            json_object_get(json_object_get(report, "shapes"), sk_member_text(part, "shape"));
        SK_PUSH(arena, *all,
                (sk_holding){sk_member_text(part, "table"), sk_member_text(part, files ? "name" : "identity"),
                             files, worker, part, columns});
    }
}

static int compare_keys(const sk_holding *a, const sk_holding *b) {
    int order = strcasecmp(a->table, b->table);
    if (order == 0)
        order = b->is_file - a->is_file;
    return order ? order : strcmp(a->key, b->key);
}

static int compare_holdings(const void *first, const void *second) {
    const sk_holding *a = first;
    const sk_holding *b = second;
    int order = compare_keys(a, b);
    return order ? order : (a->worker > b->worker) - (a->worker < b->worker);
}

static holding_list list_holdings(sk_arena *arena, sk_shares shares) {
    holding_list all = {0};
    for (uint32_t worker = 0; worker < shares.count; worker++) {
        add_holdings(arena, report_of_files(shares, &shares.items[worker]), true, worker, &all);
        add_holdings(arena, shares.items[worker].report, false, worker, &all);
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_holdings);
    return all;
}

static sk_placement_mode placement_of(sk_placement_rules rules, const char *table) {
    const sk_placement_rule *chosen = NULL;
    SK_EACH (rule, rules)
        if (rule->table ? strcasecmp(rule->table, table) == 0 : !chosen || !chosen->table)
            chosen = rule;
    return chosen ? chosen->mode : SK_PLACEMENT_AUTO;
}

static sk_draft begin_table(sk_census *census, sk_shares shares, const char *name) {
    return (sk_draft){census, shares, sk_arena_create(), {sk_arena_text(census->arena, name)}};
}

static void finish_table(sk_draft *draft) {
    if (!draft->table.problem)
        sk_draft_list_splits(draft);
    SK_PUSH(draft->census->arena, draft->census->content.tables, draft->table);
    SK_EACH (part, draft->parts)
        json_decref(part->stamps);
    sk_arena_destroy(draft->scratch);
}

static void check_name_is_free(sk_draft *draft, const sk_holding *holding) {
    static const struct {
        const char *list;
        const char *what;
        const char *keyword;
    } kinds[] = {{"tables", "written table", "TABLE"}, {"views", "view", "VIEW"}};
    const char *key = sk_fold_name(draft->scratch, draft->table.name);
    for (size_t i = 0; i < SK_COUNT(kinds); i++)
        if (json_object_get(json_object_get(draft->census->saved, kinds[i].list), key))
            sk_draft_fail(draft, "a %s has the same name as %s; rename that, or use DROP %s", kinds[i].what,
                          sk_draft_mention(draft, holding->part, holding->worker), kinds[i].keyword);
}

/* Takes the holdings of the first table, and returns what follows them. */
static const sk_holding *add_reported_table(sk_census *census, sk_shares shares, sk_placement_rules rules,
                                            const sk_holding *at, const sk_holding *end) {
    sk_draft draft = begin_table(census, shares, at->table);
    sk_placement_mode mode = placement_of(rules, at->table);
    check_name_is_free(&draft, at);
    while (at != end && strcasecmp(at->table, draft.table.name) == 0) {
        size_t count = 1;
        while (at + count != end && compare_keys(at, at + count) == 0)
            count++;
        sk_draft_add_replicas(&draft, at, count, mode);
        at += count;
    }
    sk_draft_agree_schema(&draft);
    finish_table(&draft);
    return at;
}

/* Its writer holds a file from the start, and any worker that reports it does too: they share a folder. */
static void add_written_file(sk_draft *draft, const json_t *file) {
    const char *name = sk_member_text(file, "name");
    sk_replicas part = {file, json_object_get(file, "columns"), .stamps = json_array()};
    json_array_append(part.stamps, json_object_get(file, "stamp"));
    for (uint32_t worker = 0; worker < draft->shares.count; worker++) {
        const sk_share *share = &draft->shares.items[worker];
        const json_t *seen = json_object_get(json_object_get(share->report, "written"), name);
        bool holds = seen && sk_member_count(seen, "size") == sk_member_count(file, "size");
        if (holds && !json_equal(json_object_get(seen, "stamp"), json_object_get(file, "stamp")))
            json_array_append(part.stamps, json_object_get(seen, "stamp"));
        if (holds || strcmp(share->worker, sk_member_text(file, "worker")) == 0)
            SK_PUSH(draft->census->arena, part.workers, worker);
    }
    if (part.workers.count == 0)
        sk_draft_fail(draft, "its file \"%s\" was on worker %s, which has been forgotten", name,
                      sk_member_text(file, "worker"));
    SK_PUSH(draft->scratch, draft->parts, part);
}

static void add_written_table(sk_census *census, sk_shares shares, const json_t *table) {
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(table, "files"), index, item)
        json_object_set_new(census->written, sk_member_text(item, "name"), json_true());
    if (sk_cluster_table(&census->content, sk_member_text(table, "name")))
        return;
    sk_draft draft = begin_table(census, shares, sk_member_text(table, "name"));
    json_array_foreach (json_object_get(table, "columns"), index, item)
        SK_PUSH(census->arena, draft.table.columns,
                (sk_column){sk_arena_text(census->arena, sk_member_text(item, "name")),
                            sk_arena_text(census->arena, sk_member_text(item, "type"))});
    json_array_foreach (json_object_get(table, "files"), index, item)
        add_written_file(&draft, item);
    finish_table(&draft);
}

static void add_view(sk_census *census, const char *key, json_t *visited) {
    const json_t *view = json_object_get(json_object_get(census->saved, "views"), key);
    if (!view || json_object_get(visited, key) || sk_cluster_table(&census->content, key))
        return;
    json_object_set_new(visited, key, json_true());
    const char *read;
    const json_t *unused;
    json_object_foreach (json_object_get(view, "reads"), read, unused)
        add_view(census, read, visited);
    SK_PUSH(census->arena, census->content.views,
            (sk_view){sk_member_text(view, "name"), sk_member_text(view, "sql")});
}

sk_census *sk_census_take(sk_shares shares, json_t *saved, sk_placement_rules rules) {
    sk_arena *arena = sk_arena_create();
    sk_census *census = SK_NEW(arena, sk_census);
    *census = (sk_census){1, arena, .saved = json_deep_copy(saved), .written = json_object(),
                          .doubts = json_object()};
    SK_EACH (share, shares)
        SK_PUSH(arena, census->workers, sk_arena_text(arena, share->worker));

    sk_arena *scratch = sk_arena_create();
    holding_list all = list_holdings(scratch, shares);
    for (const sk_holding *at = all.items; at && at != all.items + all.count;)
        at = add_reported_table(census, shares, rules, at, all.items + all.count);
    sk_arena_destroy(scratch);

    const char *key;
    const json_t *item;
    json_object_foreach (json_object_get(saved, "tables"), key, item)
        add_written_table(census, shares, item);
    json_t *visited = json_object();
    json_object_foreach (json_object_get(saved, "views"), key, item)
        add_view(census, key, visited);
    json_decref(visited);
    return census;
}

sk_census *sk_census_retain(sk_census *census) {
    census->references++;
    return census;
}

void sk_census_release(sk_census *census) {
    if (!census || --census->references > 0)
        return;
    json_decref(census->saved);
    json_decref(census->written);
    json_decref(census->doubts);
    sk_arena_destroy(census->arena);
}

bool sk_shape_is_valid(const json_t *columns) {
    size_t index;
    const json_t *column;
    json_array_foreach (columns, index, column)
        if (!sk_member_text(column, "name") || !sk_member_text(column, "type"))
            return false;
    return json_is_array(columns);
}

static bool is_valid_part(const json_t *part, const json_t *shapes) {
    return sk_member_text(part, "table") && sk_member_text(part, "name") &&
           sk_member_text(part, "identity") &&
           (sk_member_text(part, "problem") || json_object_get(shapes, sk_member_text(part, "shape")));
}

bool sk_report_is_valid(const json_t *report) {
    json_t *shapes = json_object_get(report, "shapes");
    const json_t *parts = json_object_get(report, "parts");
    const char *key;
    size_t index;
    const json_t *item;
    json_object_foreach (shapes, key, item)
        if (!sk_shape_is_valid(item))
            return false;
    json_array_foreach (parts, index, item)
        if (!is_valid_part(item, shapes))
            return false;
    return json_is_array(parts);
}
