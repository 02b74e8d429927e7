/*
 * A view is translated once, when it is created, and the engine reads that text in either dialect. But one
 * that asks about the session depends on who reads it. It becomes a subquery, which the other rules then see.
 */
#include "coordinator/postgres/rules/rules.h"

#include "coordinator/postgres/syntax/walk.h"

#include <strings.h>

#define DEPENDENT_WORDS "current_user current_database current_catalog current_schema"

enum {
    MOST_EXPANSIONS = 1000
};

static const sk_view *view_named(sk_rewriter *rewriter, const sk_ast *table) {
    const sk_system_state *session = rewriter->context.session;
    const char *name = sk_ast_text(table, "table_name");
    sk_texts schemas = sk_scope_schemas(rewriter->arena, &session->scope,
                                        json_string_value(sk_ast_get(table, "schema_name")));
    SK_EACH (schema, schemas) {
        const sk_view *view = sk_find_view(session->cluster->views, *schema, name);
        if (view != NULL || sk_cluster_table_in(session->cluster, *schema, name) != NULL)
            return view;
    }
    return NULL;
}

/* Judges by words, so it may say yes needlessly. `judged` has 1 for no and 2 for yes, for each view. */
static bool depends_on_reader(sk_rewriter *rewriter, const sk_view *view, char *judged) {
    sk_views views = rewriter->context.session->cluster->views;
    char *verdict = &judged[view - views.items];
    if (*verdict != 0)
        return *verdict == 2;
    *verdict = 1;
    for (sk_tokens at = sk_tokenize(rewriter->arena, view->sql); *verdict == 1 && !sk_at_end(&at);) {
        const char *word = sk_accept_name(rewriter->arena, &at, false);
        at.next += word == NULL;
        bool found = word != NULL && sk_is_listed(word, DEPENDENT_WORDS);
        for (const sk_view *other = views.items; word != NULL && !found && other != views.items + views.count;
             other++)
            found = strcasecmp(other->name, word) == 0 && depends_on_reader(rewriter, other, judged);
        *verdict = found ? 2 : 1;
    }
    return *verdict == 2;
}

/* Reads CREATE VIEW name [(columns)] AS query, gives the table the columns' names, and returns the query. */
static const char *read_definition(sk_rewriter *rewriter, const sk_view *view, sk_ast *table) {
    sk_tokens at = sk_tokenize(rewriter->arena, view->sql);
    sk_tokens list = {at.text, at.next, at.next};
    while (!sk_at_end(&at) && !sk_accept(&at, "as"))
        at.next += !sk_accept_group(&at, &list);
    const char *name;
    for (size_t i = 0; (name = sk_accept_name(rewriter->arena, &list, false)) != NULL;
         i++, sk_accept(&list, ",")) {
        if (sk_ast_get(table, "column_name_alias") == NULL)
            json_object_set_new(table, "column_name_alias", json_array());
        if (i >= sk_ast_count(table, "column_name_alias"))
            json_array_append_new(sk_ast_get(table, "column_name_alias"), json_string(name));
    }
    return view->sql + at.next->start;
}

static void expand(sk_rewriter *rewriter, sk_ast *table) {
    sk_views views = rewriter->context.session->cluster->views;
    const sk_view *view = sk_ast_is(table, "type", "BASE_TABLE") && sk_ast_get(table, "cte") == NULL
                              ? view_named(rewriter, table)
                              : NULL;
    if (view == NULL || rewriter->context.for_view || rewriter->context.keep_views ||
        !depends_on_reader(rewriter, view, sk_arena_allocate(rewriter->arena, views.count)))
        return;
    if (++rewriter->expansions > MOST_EXPANSIONS) {
        sk_refuse_node(rewriter, table, SK_STATE_LIMIT,
                       "the query reads too many views that depend on the session");
        return;
    }
    sk_rewriter outer = *rewriter;
    bool dynamic = false;
    rewriter->spelling = sk_spell(rewriter->arena, read_definition(rewriter, view, table), false);
    sk_ast_keep(rewriter, rewriter->spelling.cte_hints);
    sk_ast *tree = sk_ast_keep(rewriter, sk_parse_tree(rewriter->context.binding, rewriter->arena,
                                                       rewriter->spelling.text, &dynamic));
    sk_ast *query = sk_ast_get(sk_ast_item(tree, "statements", 0), "node");
    rewriter->postgres = false;
    rewriter->scope = NULL;
    if (query != NULL && !dynamic && sk_spelling_restore(&rewriter->spelling, query)) {
        sk_walk_query(rewriter, query);
        if (sk_ast_get(table, "alias") == NULL)
            sk_ast_set_text(table, "alias", view->name);
        sk_rewrite_table(rewriter, table, "($1)", SK_ASTS(query));
        json_object_del(table, "rewritten");
    }
    rewriter->spelling = outer.spelling;
    rewriter->postgres = outer.postgres;
    rewriter->scope = outer.scope;
}

const sk_dialect_rule sk_views_dialect_rule = {.table = expand};
