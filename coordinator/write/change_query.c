#include "coordinator/write/change_query.h"

#include "coordinator/write/workspace.h"
#include "skein/names.h"

#include <string.h>
#include <strings.h>

typedef struct {
    sk_arena *arena;
    const sk_write_syntax *syntax;
    const sk_design *table;
    const char *target;       /* its alias, quoted */
    const char *source;       /* a MERGE's, as it follows FROM */
    const char *source_alias; /* quoted; NULL if the source is a join */
    bool as_written;
    sk_buffer sql;
    sk_error *error;
} composer;

sk_design sk_changes_design(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *table) {
    sk_design changes = {.name = SK_WORK_CHANGES};
    const sk_type *number = sk_type_plain(SK_KIND_BIGINT);
    SK_PUSH(arena, changes.columns, (sk_design_column){"file", number, "file"});
    SK_PUSH(arena, changes.columns, (sk_design_column){"place", number, "place"});
    SK_PUSH(arena, changes.columns, (sk_design_column){"action", sk_type_plain(SK_KIND_INTEGER), "action"});
    for (size_t i = 0; syntax->kind != SK_WRITE_DELETE && i < table->columns.count; i++) {
        const char *name = sk_arena_format(arena, "v%zu", i);
        SK_PUSH(arena, changes.columns, (sk_design_column){name, table->columns.items[i].type, name});
    }
    return changes;
}

static const char *quoted(sk_arena *arena, const char *name) {
    sk_buffer text = {0};
    sk_buffer_add_identifier(&text, name);
    return sk_buffer_finish(&text, arena);
}

/* ---- Qualified columns ---- */

static bool is_name(sk_arena *arena, sk_tokens tokens, const char *wanted) {
    const char *name = wanted != NULL ? sk_accept_name(arena, &tokens, false) : NULL;
    return name != NULL && strcasecmp(name, wanted) == 0;
}

static bool is_schema(sk_arena *arena, sk_tokens tokens, const char *wanted) {
    const char *name = sk_accept_name(arena, &tokens, false);
    return name != NULL && sk_same_schema(name, wanted);
}

/* Whether the run names a relation of that name itself, and not only its columns. */
static bool mentions_relation(sk_arena *arena, sk_tokens run, const char *name) {
    for (; !sk_at_end(&run); run.next++)
        if (is_name(arena, run, name) && !sk_peek((sk_tokens){run.text, run.next + 1, run.end}, "."))
            return true;
    return false;
}

/* If [database.]schema.table.column is next, blanks all that comes before the table. */
static void shorten_column(sk_arena *arena, sk_tokens run, const sk_qualified_name *relation) {
    sk_token *first = run.next;
    if (is_name(arena, run, relation->database) && run.end - run.next > 2 &&
        run.text[first[1].start] == '.' &&
        is_schema(arena, (sk_tokens){run.text, first + 2, run.end}, relation->schema))
        run.next += 2;
    if (run.end - run.next < 5 || !is_schema(arena, run, relation->schema) ||
        run.text[run.next[1].start] != '.' ||
        !is_name(arena, (sk_tokens){run.text, run.next + 2, run.end}, relation->name) ||
        run.text[run.next[3].start] != '.')
        return;
    for (sk_token *token = first; token != run.next + 2; token++)
        token->replacement = "";
}

/*
 * A relation that the query reads under an alias no longer answers to schema.table.column, so that becomes
 * table.column. A subquery that reads a table of the same name would capture it, and is left alone.
 */
static void shorten_columns(sk_arena *arena, sk_tokens run, const sk_qualified_name *relation) {
    while (relation->schema != NULL && !sk_at_end(&run)) {
        sk_tokens after = run;
        sk_tokens subquery;
        if ((sk_peek(run, "( select") || sk_peek(run, "( with") || sk_peek(run, "( from")) &&
            sk_accept_group(&after, &subquery)) {
            if (mentions_relation(arena, subquery, relation->name)) {
                run = after;
                continue;
            }
        }
        shorten_column(arena, run, relation);
        run.next++;
    }
}

/* ---- A row of the changes ---- */

/* CASE cannot give a value that holds an ARRAY. The sink casts it back. */
static const sk_type *without_arrays(sk_arena *arena, const sk_type *type) {
    if (!sk_type_contains(type, SK_KIND_ARRAY))
        return type;
    sk_type model = {.kind = type->kind == SK_KIND_ARRAY ? SK_KIND_LIST : type->kind};
    SK_EACH (child, type->children)
        SK_PUSH(arena, model.children, (sk_type_child){child->name, without_arrays(arena, child->type)});
    return sk_type_intern(&model);
}

/* For each column of the table, the value that the clause gives it, or NULL. */
static const sk_tokens **assigned_values(composer *self, const sk_when_clause *clause) {
    const sk_tokens **values = SK_NEW_ARRAY(self->arena, const sk_tokens *, self->table->columns.count);
    sk_numbers positions;
    if (clause->values.count == 0)
        return values;
    if (!sk_design_positions(self->arena, self->table, clause->columns, &positions, self->error))
        return NULL;
    if (positions.count != clause->values.count) {
        sk_fail(self->error, SK_STATE_SYNTAX, "INSERT has %zu target columns, but %zu values",
                positions.count, clause->values.count);
        return NULL;
    }
    for (size_t i = 0; i < positions.count; i++)
        values[positions.items[i]] = &clause->values.items[i];
    return values;
}

static void add_new_value(composer *self, const sk_when_clause *clause, size_t position,
                          const sk_tokens *value) {
    const sk_design_column *column = &self->table->columns.items[position];
    const char *type = column->type->sql;
    if (value != NULL)
        sk_add_value(&self->sql, *value, column);
    else if (clause->source == SK_VALUES_BY_POSITION)
        sk_buffer_format(&self->sql, "(#%zu)::%s", position + 1, type);
    else if (clause->source == SK_VALUES_BY_NAME)
        sk_buffer_format(&self->sql, "(%s.%s)::%s", self->source_alias, quoted(self->arena, column->name),
                         type);
    else if (clause->action == SK_ACTION_UPDATE && !self->as_written)
        sk_buffer_format(&self->sql, "%s.%s", self->target, quoted(self->arena, column->name));
    else if (clause->action == SK_ACTION_INSERT)
        sk_add_default(&self->sql, column);
    else
        sk_buffer_format(&self->sql, "NULL::%s", type);
}

/* The action and the new values: as columns, or `packed` into a struct. */
static bool add_outcome(composer *self, const sk_when_clause *clause, bool packed) {
    const sk_tokens **values = assigned_values(self, clause);
    if (values == NULL)
        return false;
    sk_buffer_format(&self->sql, packed ? "{'action': %d" : "%d", (int)clause->action);
    for (size_t i = 0; self->syntax->kind != SK_WRITE_DELETE && i < self->table->columns.count; i++) {
        const sk_type *type = self->table->columns.items[i].type;
        sk_buffer_add_text(&self->sql, packed ? sk_arena_format(self->arena, ", 'v%zu': ", i) : ", ");
        add_new_value(self, clause, i, values[i]);
        if (packed && sk_type_contains(type, SK_KIND_ARRAY))
            sk_buffer_format(&self->sql, "::%s", without_arrays(self->arena, type)->sql);
    }
    sk_buffer_add_text(&self->sql, packed ? "}" : "");
    return true;
}

static void add_identity(composer *self, sk_match match) {
    if (match == SK_WHEN_ONLY_IN_SOURCE)
        sk_buffer_add_text(&self->sql, "SELECT NULL::BIGINT, NULL::BIGINT, ");
    else
        sk_buffer_format(&self->sql, "SELECT %s." SK_COLUMN_FILE ", %s." SK_COLUMN_ROW ", ", self->target,
                         self->target);
}

static const char *target_relation(const composer *self) {
    return sk_arena_format(self->arena, SK_SCHEMA_WORK "." SK_WORK_TARGET " AS %s", self->target);
}

static bool add_update_or_delete(composer *self) {
    const sk_write_syntax *syntax = self->syntax;
    add_identity(self, SK_WHEN_MATCHED);
    if (!add_outcome(self, &syntax->clauses.items[0], false))
        return false;
    sk_buffer_format(&self->sql, " FROM %s%s", target_relation(self),
                     syntax->source.text != NULL ? ", " : "");
    sk_add_run(&self->sql, syntax->source);
    if (syntax->condition.text != NULL) {
        sk_buffer_add_text(&self->sql, " WHERE (");
        sk_add_run(&self->sql, syntax->condition);
        sk_buffer_add_text(&self->sql, ")");
    }
    return true;
}

/* ---- MERGE ---- */

/* An anti join shows only its left side, so a clause sees just the columns that it does in PostgreSQL. */
static void add_join(composer *self, sk_match match) {
    bool reversed = match == SK_WHEN_ONLY_IN_TARGET;
    const char *target = target_relation(self);
    sk_buffer_format(&self->sql, " FROM %s %s %s ", reversed ? target : self->source,
                     match == SK_WHEN_MATCHED ? "JOIN" : "ANTI JOIN", reversed ? self->source : target);
    sk_add_run(&self->sql, self->syntax->condition);
}

/* One CASE picks the whole outcome, so a condition such as random() < 0.5 is decided once for a row. */
static bool add_choice(composer *self, sk_match match) {
    sk_buffer_add_text(&self->sql, "SELECT file, place, outcome.action");
    for (size_t i = 0; i < self->table->columns.count; i++)
        sk_buffer_format(&self->sql, ", outcome.v%zu", i);
    sk_buffer_add_text(&self->sql, " FROM (");
    add_identity(self, match);
    sk_buffer_add_text(&self->sql, "CASE");
    SK_EACH (clause, self->syntax->clauses) {
        if (clause->match != match)
            continue;
        sk_buffer_add_text(&self->sql, clause->condition.text != NULL ? " WHEN (" : " WHEN (true");
        sk_add_run(&self->sql, clause->condition);
        sk_buffer_add_text(&self->sql, ") THEN ");
        if (!add_outcome(self, clause, true))
            return false;
    }
    sk_buffer_add_text(&self->sql, " END");
    add_join(self, match);
    sk_buffer_format(&self->sql, ") AS chosen(file, place, outcome) WHERE outcome.action <> %d",
                     SK_ACTION_NOTHING);
    return true;
}

static const sk_when_clause *first_clause(const sk_write_syntax *syntax, sk_match match) {
    SK_EACH (clause, syntax->clauses)
        if (clause->match == match)
            return clause;
    return NULL;
}

static bool add_branch(composer *self, const sk_when_clause *first) {
    if (first->condition.text != NULL || first->action == SK_ACTION_NOTHING)
        return add_choice(self, first->match);
    add_identity(self, first->match);
    if (!add_outcome(self, first, false))
        return false;
    add_join(self, first->match);
    return true;
}

static bool takes_values(const sk_write_syntax *syntax, sk_value_source source) {
    bool found = false;
    SK_EACH (clause, syntax->clauses)
        found |= clause->source == source;
    return found;
}

/* Reads a table, a call or a subquery, with its alias. Gives the alias, or NULL if there is more than that.
 */
static const char *read_source(composer *self, sk_qualified_name *table) {
    sk_tokens rest = self->syntax->source;
    sk_tokens group;
    bool named = !sk_peek(rest, "(") && sk_accept_qualified_name(self->arena, &rest, table);
    bool joined = !named && !sk_peek(rest, "( select") && !sk_peek(rest, "( with") &&
                  !sk_peek(rest, "( from") && !sk_peek(rest, "( values") && !sk_peek(rest, "( (");
    sk_accept_group(&rest, &group);
    sk_accept(&rest, "as");
    const char *alias = sk_accept_name(self->arena, &rest, false);
    sk_accept_group(&rest, &group);
    if (!sk_at_end(&rest) || (alias == NULL && joined))
        return NULL;
    if (alias != NULL)
        table->schema = NULL;
    return alias != NULL ? alias : named ? table->name : "unnamed_subquery";
}

/* Each kind of match is a join of its own, so the source is computed once, for all of them. */
static bool add_source(composer *self) {
    const sk_write_syntax *syntax = self->syntax;
    sk_qualified_name table = {0};
    const char *alias = read_source(self, &table);
    sk_buffer source = {0};
    sk_add_run(&source, syntax->source);
    if (alias == NULL) {
        self->source = sk_arena_format(self->arena, "(%s)", sk_buffer_finish(&source, self->arena));
        return (!takes_values(syntax, SK_VALUES_BY_NAME) && !takes_values(syntax, SK_VALUES_BY_POSITION)) ||
               sk_fail(self->error, SK_STATE_UNSUPPORTED,
                       "a MERGE whose source is a join must list its values");
    }
    shorten_columns(self->arena, (sk_tokens){syntax->all.text, syntax->source.end, syntax->all.end}, &table);
    self->source_alias = quoted(self->arena, alias);
    self->source = sk_arena_format(self->arena, "skein_source AS %s", self->source_alias);
    bool shared = false;
    SK_EACH (clause, syntax->clauses)
        shared |= clause->match != syntax->clauses.items[0].match;
    sk_buffer_format(&self->sql, "WITH skein_source AS %s(SELECT * FROM %s", shared ? "MATERIALIZED " : "",
                     sk_buffer_finish(&source, self->arena));
    /* Values by position need as many columns as the table has, and a UNION insists on that. */
    bool counted = takes_values(syntax, SK_VALUES_BY_POSITION);
    for (size_t i = 0; counted && i < self->table->columns.count; i++)
        sk_buffer_add_text(&self->sql, i == 0 ? " UNION ALL SELECT NULL" : ", NULL");
    sk_buffer_add_text(&self->sql, counted ? " WHERE false) " : ") ");
    return true;
}

static bool add_merge(composer *self) {
    if (!add_source(self))
        return false;
    const char *separator = "";
    for (sk_match match = SK_WHEN_MATCHED; match <= SK_WHEN_ONLY_IN_TARGET; match++) {
        const sk_when_clause *first = first_clause(self->syntax, match);
        if (first == NULL)
            continue;
        sk_buffer_add_text(&self->sql, separator);
        separator = " UNION ALL ";
        if (!add_branch(self, first))
            return false;
    }
    return true;
}

const char *sk_changes_query(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *table,
                             bool as_written, sk_error *error) {
    composer self = {arena,
                     syntax,
                     table,
                     quoted(arena, syntax->alias != NULL ? syntax->alias : syntax->target.name),
                     .as_written = as_written,
                     .error = error};
    if (syntax->alias == NULL) {
        sk_tokens body = {syntax->all.text, syntax->with.text != NULL ? syntax->with.end : syntax->all.next,
                          syntax->all.end};
        shorten_columns(arena, body,
                        &(sk_qualified_name){syntax->target.database, table->schema, table->name});
    }
    if (syntax->kind == SK_WRITE_MERGE ? add_merge(&self) : add_update_or_delete(&self))
        return sk_finish_sql(arena, &self.sql, syntax->with, error);
    sk_buffer_free(&self.sql);
    return NULL;
}

/* ---- The later steps ---- */

#define CHANGES SK_SCHEMA_WORK "." SK_WORK_CHANGES

_Static_assert(SK_ACTION_DELETE == 1, "the queries below have the number");

const char sk_summary_query[] =
    "SELECT file, count(*), count(DISTINCT place), count(*) FILTER (action <> 1) FROM " CHANGES
    " GROUP BY file";

const char *sk_rewrite_query(sk_arena *arena, const sk_design *table, sk_rewrite_parts parts) {
    sk_buffer sql = {0};
    if (parts.survivors) {
        sk_buffer_add_text(&sql, "SELECT ");
        sk_add_column_names(&sql, table);
        sk_buffer_add_text(&sql, " FROM " SK_SCHEMA_WORK "." SK_WORK_AFFECTED
                                 " AS affected ANTI JOIN (SELECT file AS " SK_COLUMN_FILE
                                 ", place AS " SK_COLUMN_ROW " FROM " CHANGES
                                 ") AS changed USING (" SK_COLUMN_FILE ", " SK_COLUMN_ROW ")");
    }
    if (parts.new_rows) {
        sk_buffer_format(&sql, "%sSELECT %s", parts.survivors ? " UNION ALL " : "",
                         parts.repeats ? "DISTINCT ON (file, place) " : "");
        for (size_t i = 0; i < table->columns.count; i++)
            sk_buffer_format(&sql, "%sv%zu", i > 0 ? ", " : "", i);
        sk_buffer_add_text(&sql, " FROM " CHANGES " WHERE action <> 1");
    }
    return sk_buffer_finish(&sql, arena);
}
