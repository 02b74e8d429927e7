#include "coordinator/postgres/dialect.h"

#include "coordinator/postgres/rules/order.h"
#include "coordinator/postgres/syntax/memo.h"
#include "coordinator/postgres/syntax/print.h"
#include "coordinator/postgres/syntax/typing.h"
#include "coordinator/postgres/syntax/walk.h"

#include <inttypes.h>
#include <string.h>

/* A rule that could not get a type has done nothing. Mostly the query is wrong, and the binder will say how.
 */
static bool check_decided(sk_rewriter *rewriter, const char *sql) {
    if (rewriter->undecided == NULL ||
        (!rewriter->context.for_macro && sk_describe_sql(rewriter, sql).count == 0))
        return true;
    sk_fail(&rewriter->error, "42P18",
            "could not determine the type of %s, on which the query's meaning depends", rewriter->undecided);
    return sk_hint(&rewriter->error, "Cast it to its type.");
}

static bool print_result(sk_rewriter *rewriter, sk_rewritten *result) {
    sk_printer printer = {rewriter->arena};
    sk_print_query(&printer, rewriter->root);
    result->sql = sk_print_finish(&printer);
    result->places = printer.places;
    rewriter->error = printer.error;
    return result->sql != NULL && check_decided(rewriter, result->sql);
}

static bool rewrite_tree(sk_rewriter *rewriter, const json_t *tree, bool dynamic, sk_rewritten *result) {
    rewriter->root = sk_ast_get(sk_ast_item(tree, "statements", 0), "node");
    if (sk_ast_count(tree, "statements") != 1)
        return true;
    bool writable = sk_spelling_restore(&rewriter->spelling, rewriter->root);
    sk_walk_query(rewriter, rewriter->root);
    if (rewriter->error.kind != SK_ERROR_NONE)
        return false;
    if (!rewriter->changed && !rewriter->spelling.disguised && rewriter->undecided == NULL)
        return true;
    if (dynamic || !writable) {
        sk_fail(&rewriter->error, SK_STATE_UNSUPPORTED,
                "%s cannot be combined with PostgreSQL's functions or dialect",
                dynamic ? "PIVOT without IN" : "this type");
        return dynamic && sk_hint(&rewriter->error, "Give PIVOT an IN list, or put the rest in a view.");
    }
    return print_result(rewriter, result);
}

static bool rewrite(sk_rewriter *rewriter, const char *sql, sk_rewritten *result, sk_error *error) {
    rewriter->postgres = rewriter->context.postgres && !rewriter->context.for_macro;
    rewriter->spelling = sk_spell(rewriter->arena, sql, rewriter->postgres);
    rewriter->made = json_array();
    *result = (sk_rewritten){rewriter->spelling.text, .tokens = rewriter->spelling.tokens};
    bool dynamic = false;
    json_t *tree = sk_parse_tree(rewriter->context.binding, rewriter->arena, result->sql, &dynamic);
    bool ok = rewrite_tree(rewriter, tree, dynamic, result);
    if (!ok)
        *error = rewriter->error;
    json_decref(tree);
    json_decref(rewriter->made);
    json_decref(rewriter->spelling.cte_hints);
    return ok;
}

bool sk_dialect_apply(sk_arena *arena, const sk_dialect_context *context, const sk_dialect_rule *const *rules,
                      const char *sql, sk_rewritten *result, sk_error *error) {
    return rewrite(&(sk_rewriter){*context, .arena = arena, .rules = rules}, sql, result, error);
}

static const char *memo_key(sk_arena *arena, const sk_dialect_context *context, const char *sql) {
    const sk_name_scope *scope = &context->session->scope;
    sk_buffer key = {0};
    sk_buffer_format(&key, "query %" PRIu64 " %d%d%d%d%d", context->session->cluster->version,
                     context->postgres, context->for_view, context->for_workers, context->for_macro,
                     context->keep_views);
    sk_buffer_add_literal(&key, scope->database);
    SK_EACH (schema, scope->path)
        sk_buffer_add_identifier(&key, *schema);
    bool has_temporary = false;
    SK_EACH (table, context->session->cluster->tables)
        has_temporary |= sk_same_schema(table->schema, scope->temporary);
    SK_EACH (view, context->session->cluster->views)
        has_temporary |= sk_same_schema(view->schema, scope->temporary);
    sk_buffer_format(&key, " %s %s", has_temporary ? scope->temporary : "", sql);
    return sk_buffer_finish(&key, arena);
}

/* A query that needs no change is remembered as the empty string. */
static bool rewrite_once(sk_arena *arena, const sk_dialect_context *context, const char *sql,
                         sk_rewritten *result, sk_error *error) {
    const char *key = memo_key(arena, context, sql);
    const char *known = sk_memo_find(arena, key);
    if (known != NULL) {
        *result = (sk_rewritten){known[0] != '\0' ? known : sql, .original = known[0] != '\0' ? sql : NULL,
                                 context, arena};
        return true;
    }
    sk_rewriter rewriter = {*context, .arena = arena, .rules = sk_dialect_rules};
    if (!rewrite(&rewriter, sql, result, error))
        return false;
    if (!rewriter.personal && rewriter.undecided == NULL)
        sk_memo_store(key, strcmp(result->sql, sql) == 0 ? "" : result->sql);
    return true;
}

/* In DuckDB's dialect, names decide whether a query needs a change, and its numbers and lists do not. */
bool sk_dialect_rewrite(sk_arena *arena, const sk_dialect_context *context, const char *sql,
                        sk_rewritten *result, sk_error *error) {
    const char *outline = context->postgres ? NULL : sk_without_literals(arena, sql);
    if (outline == NULL || !rewrite_once(arena, context, outline, result, &(sk_error){0}) ||
        strcmp(result->sql, outline) != 0)
        return rewrite_once(arena, context, sql, result, error);
    *result = (sk_rewritten){sql, .context = context, .arena = arena};
    return true;
}

uint32_t sk_rewritten_position(const sk_rewritten *rewritten, uint32_t position) {
    if (position > 0 && rewritten->original != NULL) {
        sk_rewritten again;
        sk_error error;
        return sk_dialect_apply(rewritten->arena, rewritten->context, sk_dialect_rules, rewritten->original,
                                &again, &error)
                   ? sk_rewritten_position(&again, position)
                   : 0;
    }
    if (position == 0 || rewritten->tokens.text == NULL)
        return position;
    uint32_t spelled = rewritten->places.count == 0 ? position : 0;
    for (size_t i = 0; i < rewritten->places.count && rewritten->places.items[i] < position; i += 2)
        spelled = rewritten->places.items[i + 1] + 1;
    return spelled == 0 ? 0 : sk_original_position(rewritten->tokens, spelled);
}
