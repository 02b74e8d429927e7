/*
 * Makes a query's names mean the same in every session, so that nothing later needs a search path. DuckDB's
 * parse tree says which names are relations and macros, and the text is edited at their places:
 *
 *     SELECT shop.public.a.x FROM a, b     becomes     SELECT main.a.x FROM a, "sales".b
 */
#include "planner/bind/binding.h"

#include "skein/lexer.h"

#include <string.h>
#include <strings.h>

/* The CTEs in scope, innermost first. */
typedef struct cte_scope {
    const struct cte_scope *outer;
    const char *name;
} cte_scope;

typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    const sk_name_scope *scope;
    bool definition;
    bool exact; /* all positions in the tree are the text's, and not only those before a PIVOT's columns */
    bool edited;
    sk_qualified *result;
    sk_error *error;
} qualifier;

/* As written: one to three parts. */
typedef struct {
    const char *parts[3];
    size_t count;
    bool call;
} written_name;

static const char *text_of(const json_t *node, const char *field) {
    const char *text = json_string_value(json_object_get(node, field));
    return text != NULL && text[0] != '\0' ? text : NULL;
}

static written_name read_name(const char *database, const char *schema, const char *name, bool call) {
    written_name written = {.call = call};
    const char *const parts[] = {database, schema, name != NULL ? name : ""};
    for (size_t i = 0; i < SK_COUNT(parts); i++)
        if (parts[i] != NULL)
            written.parts[written.count++] = parts[i];
    return written;
}

static bool exists(const qualifier *self, const char *schema, const char *name, bool call) {
    if (call)
        return sk_find_view(self->cluster->macros, schema, name) != NULL;
    return sk_cluster_table_in(self->cluster, schema, name) != NULL ||
           sk_find_view(self->cluster->views, schema, name) != NULL;
}

/* The schema that holds it, or NULL. */
static const char *resolve(const qualifier *self, written_name name) {
    const char *last = name.parts[name.count - 1];
    if (name.count == 3 && !sk_scope_has_database(self->scope, name.parts[0]))
        return NULL;
    sk_texts schemas =
        sk_scope_schemas(self->arena, self->scope, name.count > 1 ? name.parts[name.count - 2] : NULL);
    SK_EACH (schema, schemas)
        if (exists(self, *schema, last, name.call))
            return *schema;
    bool in_database = name.count == 2 && sk_scope_has_database(self->scope, name.parts[0]);
    return in_database ? resolve(self, (written_name){{last}, 1, name.call}) : NULL;
}

static bool spells(sk_arena *arena, sk_tokens at, written_name name) {
    for (size_t i = 0; i < name.count; i++) {
        const char *part = i == 0 || sk_accept(&at, ".") ? sk_accept_value(arena, &at) : NULL;
        if (part == NULL || strcmp(part, name.parts[i]) != 0)
            return false;
    }
    return !name.call || sk_peek(at, "(");
}

static void respell(qualifier *self, sk_token *first, written_name name, const char *schema) {
    sk_token *last = first + 2 * (name.count - 1);
    sk_buffer text = {0};
    self->edited = true;
    for (sk_token *token = first; token != last; token++)
        token->replacement = "";
    if (sk_is_public_schema(schema))
        sk_buffer_add_text(&text, "main");
    else
        sk_buffer_add_identifier(&text, schema);
    sk_buffer_add_text(&text, ".");
    if (last->kind == SK_TOKEN_STRING)
        sk_buffer_add_identifier(&text, name.parts[name.count - 1]);
    else
        sk_buffer_add(&text, self->result->tokens.text + last->start, last->end - last->start);
    /* Nothing need part a quoted name from the word before it. */
    bool touches = first != self->result->tokens.next && first[-1].end == first->start;
    last->replacement =
        sk_arena_format(self->arena, "%s%s", touches ? " " : "", sk_buffer_finish(&text, self->arena));
}

static sk_token *token_at(sk_tokens tokens, const json_t *location) {
    while (!sk_at_end(&tokens) && json_is_integer(location)) {
        sk_token *middle = tokens.next + (tokens.end - tokens.next) / 2;
        if (middle->start == json_integer_value(location))
            return middle;
        if (middle->start < json_integer_value(location))
            tokens.next = middle + 1;
        else
            tokens.end = middle;
    }
    return NULL;
}

static bool precedes_relation(sk_tokens at) {
    return sk_peek(at, "from") || sk_peek(at, "join") || sk_peek(at, "pivot") || sk_peek(at, "pivot_wider") ||
           sk_peek(at, "unpivot");
}

/* Where the tree has no position for a name, it is looked for in the places where it can mean nothing else.
 */
static bool edit_name(qualifier *self, const json_t *node, written_name name, const char *schema) {
    sk_tokens all = self->result->tokens;
    sk_token *placed = token_at(all, json_object_get(node, "query_location"));
    if (placed != NULL && spells(self->arena, (sk_tokens){all.text, placed, all.end}, name)) {
        respell(self, placed, name, schema);
        return true;
    }
    bool found = false;
    for (sk_token *token = all.next + 1; token < all.end; token++) {
        sk_tokens before = {all.text, token - 1, all.end};
        if ((name.count > 1 || name.call ? !sk_peek(before, ".") : precedes_relation(before)) &&
            spells(self->arena, (sk_tokens){all.text, token, all.end}, name)) {
            respell(self, token, name, schema);
            found = true;
        }
    }
    return found || sk_fail(self->error, SK_STATE_UNSUPPORTED, "\"%s\" must be written with its schema here",
                            name.parts[name.count - 1]);
}

static void note_read(qualifier *self, const char *schema, const char *name) {
    sk_texts *reads = &self->result->reads;
    for (size_t i = 0; i < reads->count; i += 2)
        if (sk_same_schema(reads->items[i], schema) && strcasecmp(reads->items[i + 1], name) == 0)
            return;
    SK_PUSH(self->arena, *reads, schema);
    SK_PUSH(self->arena, *reads, name);
}

/* DuckDB would find what the session may not see: the schema public when it is off the path, or another's
 * own. */
static bool check_unresolved(qualifier *self, const json_t *node, written_name name) {
    const char *last = name.parts[name.count - 1];
    const char *schema = name.count > 1 ? name.parts[name.count - 2] : NULL;
    bool ours = name.count < 3 || sk_scope_has_database(self->scope, name.parts[0]);
    if (ours && name.count == 3 && sk_is_system_schema(schema) && !sk_is_temporary_schema(schema))
        return edit_name(self, node, name, schema);
    bool hidden = (schema == NULL || sk_is_temporary_schema(schema)) && exists(self, schema, last, name.call);
    if (!hidden &&
        (name.call || !ours || schema == NULL || (name.count == 2 && !sk_same_schema(schema, NULL))))
        return true;
    sk_fail(self->error, name.call ? "42883" : SK_STATE_NO_TABLE, "%s \"%s%s%s\" does not exist",
            name.call ? "function" : "relation", schema != NULL ? schema : "", schema != NULL ? "." : "",
            last);
    self->error->position =
        self->exact ? (uint32_t)json_integer_value(json_object_get(node, "query_location")) + 1 : 0;
    return false;
}

/* Finds AT (VERSION => ...) or AT (TIMESTAMP => ...), and gives its first token and what follows it. */
static sk_token *find_at_clause(sk_tokens *rest, sk_past_table *past, sk_tokens *expression) {
    for (; !sk_at_end(rest); rest->next++) {
        sk_token *first = rest->next;
        past->by_time = sk_peek(*rest, "at ( timestamp = >");
        if ((past->by_time || sk_peek(*rest, "at ( version = >")) && sk_accept(rest, "at") &&
            sk_accept_group(rest, expression)) {
            expression->next += 3;
            return first;
        }
    }
    return NULL;
}

static const char *name_past_table(qualifier *self, sk_past_table past) {
    SK_EACH (known, self->result->past)
        if (sk_same_schema(known->schema, past.schema) && strcasecmp(known->name, past.name) == 0 &&
            known->by_time == past.by_time && strcmp(known->expression, past.expression) == 0)
            return known->alias;
    /* A real table or view could have such a name. */
    past.alias = sk_arena_format(self->arena, "%s@%zu", past.name, self->result->past.count + 1);
    while (exists(self, past.schema, past.alias, false))
        past.alias = sk_arena_format(self->arena, "%s@", past.alias);
    SK_PUSH(self->arena, self->result->past, past);
    return past.alias;
}

/*
 * FROM t AT (VERSION => 3)     becomes     FROM main."t@1" AS "t"
 * False if the clause stays, for the access rules to refuse. A table with a problem may yet prove to have a
 * past.
 */
static bool replace_at_clause(qualifier *self, const json_t *node, written_name name, const char *schema) {
    const sk_table *table = sk_cluster_table_in(self->cluster, schema, name.parts[name.count - 1]);
    sk_tokens all = self->result->tokens, expression;
    sk_token *first = self->exact ? token_at(all, json_object_get(node, "query_location")) : NULL;
    if (self->definition || table == NULL || (!table->lake && table->problem == NULL) || first == NULL ||
        !spells(self->arena, (sk_tokens){all.text, first, all.end}, name))
        return false;
    sk_token *last = first + 2 * (name.count - 1);
    sk_tokens rest = {all.text, last + 1, all.end};
    sk_past_table past = {sk_arena_text(self->arena, schema), table->name};
    sk_token *clause = find_at_clause(&rest, &past, &expression);
    if (clause == NULL)
        return false;
    past.expression = sk_render(self->arena, expression, SIZE_MAX);
    for (sk_token *token = first; token != rest.next; token++)
        token->replacement = token <= last || token >= clause ? "" : token->replacement;

    sk_buffer text = {0};
    sk_buffer_add_text(&text, " ");
    sk_buffer_add_qualified(&text, schema, name_past_table(self, past));
    if (text_of(node, "alias") == NULL) {
        sk_buffer_add_text(&text, " AS ");
        sk_buffer_add_identifier(&text, name.parts[name.count - 1]);
    }
    sk_buffer_add_text(&text, " ");
    last->replacement = sk_buffer_finish(&text, self->arena);
    self->edited = true;
    return true;
}

static bool qualify_name(qualifier *self, const json_t *node, written_name name) {
    const char *schema = resolve(self, name);
    bool past = json_is_object(json_object_get(node, "at_clause"));
    if (schema == NULL && past)
        return sk_fail(self->error, SK_STATE_NO_TABLE, "there is no table \"%s\" to read with AT",
                       name.parts[name.count - 1]);
    if (schema == NULL)
        return (name.count == 2 && strcasecmp(name.parts[0], "main") == 0) ||
               check_unresolved(self, node, name);
    if (past && replace_at_clause(self, node, name, schema))
        return true;
    note_read(self, sk_arena_text(self->arena, schema),
              sk_arena_format(self->arena, name.call ? "%s()" : "%s", name.parts[name.count - 1]));
    /* DuckDB looks in a view's own schema first. */
    bool plain = name.count == 1 && sk_is_public_schema(schema) && (!self->definition || name.call);
    return plain || edit_name(self, node, name, schema);
}

/* A column may be [database.]schema.table.column, but as well a struct's field. Only a real table is taken.
 */
static bool qualify_column(qualifier *self, const json_t *node) {
    const json_t *names = json_object_get(node, "column_names");
    for (size_t count = 3; count >= 2; count--) {
        written_name name = {.count = count};
        for (size_t i = 0; i < count; i++)
            name.parts[i] = json_string_value(json_array_get(names, i));
        if (json_array_size(names) <= count ||
            (count == 3 && !sk_scope_has_database(self->scope, name.parts[0])))
            continue;
        sk_texts schemas = sk_scope_schemas(self->arena, self->scope, name.parts[count - 2]);
        if (schemas.count > 0 && exists(self, schemas.items[0], name.parts[count - 1], false))
            return edit_name(self, node, name, schemas.items[0]);
    }
    return true;
}

static bool is_cte(const cte_scope *ctes, written_name name) {
    while (ctes != NULL && strcasecmp(ctes->name, name.parts[0]) != 0)
        ctes = ctes->outer;
    return name.count == 1 && ctes != NULL;
}

static bool qualify_node(qualifier *self, const json_t *node, const char *type, const cte_scope *ctes) {
    if (strcmp(type, "COLUMN_REF") == 0)
        return qualify_column(self, node);
    if (strcmp(type, "FUNCTION") == 0 && self->cluster->macros.count > 0)
        return qualify_name(self, node,
                            read_name(text_of(node, "catalog"), text_of(node, "schema"),
                                      text_of(node, "function_name"), true));
    if (strcmp(type, "BASE_TABLE") != 0)
        return true;
    written_name name = read_name(text_of(node, "catalog_name"), text_of(node, "schema_name"),
                                  text_of(node, "table_name"), false);
    return is_cte(ctes, name) || qualify_name(self, node, name);
}

static const cte_scope *enter(sk_arena *arena, const cte_scope *outer, const char *name) {
    return name != NULL ? sk_arena_copy(arena, &(cte_scope){outer, name}, sizeof(cte_scope)) : outer;
}

/* A CTE hides a table of its name from what follows it, and from its own second half if it is recursive. */
static bool qualify_tree(qualifier *self, json_t *node, const cte_scope *ctes) {
    size_t index;
    const char *field;
    json_t *child;
    json_array_foreach (node, index, child)
        if (!qualify_tree(self, child, ctes))
            return false;
    json_array_foreach (json_object_get(json_object_get(node, "cte_map"), "map"), index, child) {
        if (!qualify_tree(self, child, ctes))
            return false;
        ctes = enter(self->arena, ctes, text_of(child, "key"));
    }
    const char *type = text_of(node, "type");
    if (type != NULL && !qualify_node(self, node, type, ctes))
        return false;
    json_object_foreach (node, field, child) {
        bool recursive =
            type != NULL && strcmp(type, "RECURSIVE_CTE_NODE") == 0 && strcmp(field, "right") == 0;
        if (strcmp(field, "cte_map") != 0 && strcmp(field, "at_clause") != 0 &&
            !qualify_tree(self, child,
                          recursive ? enter(self->arena, ctes, text_of(node, "cte_name")) : ctes))
            return false;
    }
    return true;
}

static bool holds_anything(const sk_cluster *cluster, const char *schema) {
    bool found = false;
    SK_EACH (table, cluster->tables)
        found |= sk_same_schema(table->schema, schema);
    SK_EACH (view, cluster->views)
        found |= sk_same_schema(view->schema, schema);
    SK_EACH (macro, cluster->macros)
        found |= sk_same_schema(macro->schema, schema);
    return found;
}

/* Most queries need no edit, and are spared a second parse. */
static bool may_need_edits(const qualifier *self) {
    SK_EACH (table, self->cluster->tables)
        if (table->lake)
            return true;
    for (sk_tokens rest = self->result->tokens; !sk_at_end(&rest); rest.next++)
        if (sk_peek(rest, "at ("))
            return true;
    bool sees_public = false;
    sk_texts schemas = sk_scope_schemas(self->arena, self->scope, NULL);
    SK_EACH (schema, schemas) {
        sees_public |= sk_is_public_schema(*schema);
        if (!sk_is_public_schema(*schema) && holds_anything(self->cluster, *schema))
            return true;
    }
    for (sk_tokens rest = self->result->tokens; sees_public && !sk_at_end(&rest); rest.next++) {
        sk_tokens at = rest;
        const char *name =
            rest.text[rest.next[1].start] == '.' ? sk_accept_name(self->arena, &at, false) : NULL;
        if (name != NULL && (sk_is_public_schema(name) || sk_scope_has_database(self->scope, name) ||
                             strncasecmp(name, SK_SCHEMA_TEMPORARY, strlen(SK_SCHEMA_TEMPORARY)) == 0 ||
                             strcasecmp(name, "temp") == 0))
            return true;
    }
    return !sees_public;
}

bool sk_binding_qualify(sk_binding *binding, sk_arena *arena, const char *sql, const sk_name_scope *scope,
                        bool definition, sk_qualified *result, sk_error *error) {
    *result = (sk_qualified){sql, sk_tokenize(arena, sql)};
    qualifier self = {arena, binding->sightings.cluster, scope, definition, .result = result, .error = error};
    if (!definition && !may_need_edits(&self))
        return true;
    bool dynamic = false;
    json_t *tree = sk_parse_tree(binding, arena, sql, &dynamic);
    self.exact = !dynamic;
    bool ok = qualify_tree(&self, json_object_get(tree, "statements"), NULL);
    json_decref(tree);
    if (self.edited)
        result->sql = sk_render(arena, result->tokens, SIZE_MAX);
    return ok;
}

uint32_t sk_qualified_position(const sk_qualified *qualified, uint32_t position) {
    return qualified->sql == qualified->tokens.text ? position
                                                    : sk_original_position(qualified->tokens, position);
}
