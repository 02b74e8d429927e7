#include "coordinator/postgres/syntax/template.h"

#include <string.h>

sk_ast *sk_ast_keep(sk_rewriter *rewriter, sk_ast *node) {
    json_array_append_new(rewriter->made, node);
    return node;
}

sk_asts sk_ast_children(sk_rewriter *rewriter, const sk_ast *node) {
    sk_asts children = {0};
    SK_AST_EACH(child, node, "children")
    SK_PUSH(rewriter->arena, children, child);
    return children;
}

sk_ast *sk_ast_copy(sk_rewriter *rewriter, const sk_ast *node) {
    sk_ast *copy = sk_ast_keep(rewriter, json_copy((sk_ast *)node));
    json_object_del(copy, "alias");
    return copy;
}

static sk_ast *make(sk_rewriter *rewriter, const char *kind, const char *text, sk_asts arguments) {
    sk_ast *node = sk_ast_keep(rewriter, json_pack("{s:s,s:[]}", kind, "TEMPLATE", "children"));
    sk_ast_set_text(node, "text", text);
    SK_EACH (argument, arguments)
        json_array_append(sk_ast_get(node, "children"), *argument);
    return node;
}

static bool repeats_volatile(const char *text, sk_asts arguments) {
    for (size_t i = 0; arguments.count < 10 && i < arguments.count; i++) {
        char mark[] = {'$', (char)('1' + i), '\0'};
        const char *first = strstr(text, mark);
        if (first != NULL && strstr(first + 1, mark) != NULL && strchr(text, '{') == NULL &&
            sk_ast_get(arguments.items[i], "class") != NULL &&
            sk_ast_find(arguments.items[i], sk_ast_has_function,
                        "random gen_random_uuid uuid uuidv4 uuidv7") != NULL)
            return true;
    }
    return false;
}

/* A list of one struct holds the arguments, and the template becomes a lambda over it. */
static sk_ast *evaluate_once(sk_rewriter *rewriter, const char *text, sk_asts arguments) {
    sk_asts fields = {0};
    sk_asts uses = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        sk_ast *field =
            make(rewriter, "class", sk_sql(rewriter, "a%zu := $1", i), SK_ASTS(arguments.items[i]));
        json_object_set_new(field, "bare", json_true());
        SK_PUSH(rewriter->arena, fields, field);
        SK_PUSH(rewriter->arena, uses,
                sk_ast_is(arguments.items[i], "class", "CONSTANT")
                    ? arguments.items[i]
                    : make(rewriter, "class", sk_sql(rewriter, "skein_once.a%zu", i), SK_ASTS()));
    }
    return make(rewriter, "class", "list_transform([struct_pack($1)], lambda skein_once: $2)[1]",
                SK_ASTS(sk_comma_list(rewriter, fields), make(rewriter, "class", text, uses)));
}

sk_ast *sk_template(sk_rewriter *rewriter, const char *text, sk_asts arguments) {
    return repeats_volatile(text, arguments) ? evaluate_once(rewriter, text, arguments)
                                             : make(rewriter, "class", text, arguments);
}

sk_ast *sk_comma_list(sk_rewriter *rewriter, sk_asts nodes) {
    sk_buffer text = {0};
    for (size_t i = 0; i < nodes.count; i++)
        sk_buffer_format(&text, "%s$%zu", i == 0 ? "" : ", ", i + 1);
    sk_ast *list = make(rewriter, "class", sk_buffer_finish(&text, rewriter->arena), nodes);
    json_object_set_new(list, "bare", json_true());
    return list;
}

sk_ast *sk_string_constant(sk_rewriter *rewriter, const char *text) {
    sk_ast *node = json_pack("{s:s,s:{s:{s:s}}}", "class", "CONSTANT", "value", "type", "id", "VARCHAR");
    sk_ast_set_text(sk_ast_get(node, "value"), "value", text);
    return sk_ast_keep(rewriter, node);
}

sk_ast *sk_ast_cast(sk_rewriter *rewriter, sk_ast *value, const char *type) {
    sk_ast *node =
        json_pack("{s:s,s:o}", "class", "CAST", "child", json_incref(sk_ast_copy(rewriter, value)));
    sk_ast_set_text(node, "target", type);
    return sk_ast_keep(rewriter, node);
}

/* Makes `node` the same as `replacement`, but for some of its own fields. Its old parts stay alive. */
static void become(sk_rewriter *rewriter, sk_ast *node, sk_ast *replacement, const char *const *kept) {
    sk_ast *old = sk_ast_keep(rewriter, json_copy(node));
    json_object_clear(node);
    json_object_update(node, replacement);
    for (; *kept != NULL; kept++) {
        json_object_del(node, *kept);
        if (sk_ast_get(old, *kept) != NULL)
            json_object_set(node, *kept, sk_ast_get(old, *kept));
    }
    json_object_set_new(node, "rewritten", json_true());
    rewriter->changed = true;
}

bool sk_replace(sk_rewriter *rewriter, sk_ast *node, sk_ast *replacement) {
    if (replacement != node)
        become(rewriter, node, replacement,
               (const char *[]){"alias", "query_location", "label", "in_from", NULL});
    return true;
}

static sk_asts without_self(sk_rewriter *rewriter, const sk_ast *node, sk_asts arguments) {
    sk_asts copy = SK_CLONE(rewriter->arena, arguments);
    SK_EACH (argument, copy)
        *argument = *argument == node ? sk_ast_copy(rewriter, node) : *argument;
    return copy;
}

bool sk_rewrite(sk_rewriter *rewriter, sk_ast *node, const char *text, sk_asts arguments) {
    sk_ast *replacement = sk_template(rewriter, text, without_self(rewriter, node, arguments));
    if (strchr(text, '{') != NULL && sk_ast_is(node, "class", "FUNCTION WINDOW")) {
        sk_ast *call = sk_ast_copy(rewriter, node);
        json_object_del(call, "children");
        json_object_set(replacement, "aggregate", call);
    }
    return sk_replace(rewriter, node, replacement);
}

void sk_rewrite_table(sk_rewriter *rewriter, sk_ast *table, const char *text, sk_asts arguments) {
    become(rewriter, table, make(rewriter, "type", text, without_self(rewriter, table, arguments)),
           (const char *[]){"alias", "column_name_alias", "sample", "query_location", NULL});
}

const char *sk_quoted(sk_rewriter *rewriter, const char *text) {
    sk_buffer quoted = {0};
    sk_buffer_add_literal(&quoted, text);
    return sk_buffer_finish(&quoted, rewriter->arena);
}

const char *sk_quoted_identifier(sk_rewriter *rewriter, const char *name) {
    sk_buffer quoted = {0};
    sk_buffer_add_identifier(&quoted, name);
    return sk_buffer_finish(&quoted, rewriter->arena);
}

bool sk_refuse_node(sk_rewriter *rewriter, const sk_ast *node, const char *sqlstate, const char *message) {
    if (rewriter->error.kind == SK_ERROR_NONE) {
        sk_tokens source = sk_spelling_source(&rewriter->spelling, node);
        sk_fail(&rewriter->error, sqlstate, "%s", message);
        rewriter->error.position = sk_at_end(&source) ? 0 : source.next->start + 1;
    }
    return true;
}
