#include "coordinator/postgres/syntax/tree.h"

#include <string.h>
#include <strings.h>

const char *sk_ast_text(const sk_ast *node, const char *field) {
    const char *text = json_string_value(json_object_get(node, field));
    return text != NULL ? text : "";
}

bool sk_is_listed(const char *word, const char *words) {
    size_t size = strlen(word);
    for (size_t length; *words != '\0'; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == size && strncasecmp(words, word, size) == 0)
            return true;
    }
    return false;
}

bool sk_ast_is(const sk_ast *node, const char *field, const char *words) {
    return sk_is_listed(sk_ast_text(node, field), words);
}

void sk_ast_set_text(sk_ast *node, const char *field, const char *text) {
    json_object_set_new_nocheck(node, field, json_string_nocheck(text));
}

bool sk_ast_calls(const sk_ast *node, const char *names) {
    return sk_ast_is(node, "function_name", names);
}

static const sk_ast *value_of_type(const sk_ast *node, const char *types) {
    const sk_ast *value = sk_ast_is(node, "class", "CONSTANT") ? sk_ast_get(node, "value") : NULL;
    return sk_ast_is(sk_ast_get(value, "type"), "id", types) ? sk_ast_get(value, "value") : NULL;
}

const char *sk_ast_string(const sk_ast *node) {
    return json_string_value(value_of_type(node, "VARCHAR"));
}

bool sk_ast_integer(const sk_ast *node, int64_t *value) {
    const sk_ast *number = value_of_type(node, "INTEGER BIGINT");
    *value = json_integer_value(number);
    return json_is_integer(number);
}

const char *sk_ast_column_name(const sk_ast *node) {
    const char *name =
        json_string_value(sk_ast_item(node, "column_names", sk_ast_count(node, "column_names") - 1));
    return name != NULL ? name : "";
}

sk_ast *sk_ast_query(const sk_ast *node) {
    const sk_ast *statement = sk_ast_get(node, "subquery");
    return sk_ast_get(statement != NULL ? statement : sk_ast_get(node, "query"), "node");
}

sk_ast *sk_ast_find(const sk_ast *node, sk_ast_test *test, const void *context) {
    if (json_is_object(node) && test(node, context))
        return (sk_ast *)node;
    sk_ast *found = NULL;
    for (size_t i = 0; found == NULL && i < json_array_size(node); i++)
        found = sk_ast_find(json_array_get(node, i), test, context);
    for (void *each = json_object_iter((sk_ast *)node); found == NULL && each != NULL;
         each = json_object_iter_next((sk_ast *)node, each))
        found = sk_ast_find(json_object_iter_value(each), test, context);
    return found;
}

bool sk_ast_has_class(const sk_ast *node, const void *context) {
    return sk_ast_is(node, "class", context);
}

bool sk_ast_has_function(const sk_ast *node, const void *context) {
    return sk_ast_calls(node, context);
}
