/* Picks a statement's grammar by its first words, and holds the grammar of those that carry a query. */
#include "coordinator/statement/command.h"

#include <string.h>
#include <strings.h>

static bool refuse(sk_parser *parser, const char *sqlstate, const char *what, const char *hint) {
    sk_fail(parser->error, sqlstate, "%s is not %s", what,
            strcmp(sqlstate, SK_STATE_FORBIDDEN) == 0 ? "allowed" : "supported");
    return sk_hint(parser->error, "%s", hint);
}

static const char REWRITE_HINT[] =
    "Rows cannot be changed in place. Use CREATE OR REPLACE TABLE ... AS SELECT.";
static const char FILES_HINT[] =
    "SQL can read only the catalog's tables. Put a file in a worker's data folder.";
static const char COPY_HINT[] =
    "Use COPY ... TO STDOUT or psql's \\copy. To add data, put a file in a worker's "
    "data folder, or use INSERT.";
static const char ENGINE_HINT[] = "The engine's extensions, settings and storage are not open to clients.";
static const char OBJECTS_HINT[] = "Skein saves views and tables: CREATE VIEW ... AS, CREATE TABLE ... AS.";
static const char PREPARE_HINT[] = "Use the driver's own prepared statements.";

static const struct {
    const char *words;
    const char *sqlstate;
    const char *hint;
} REFUSALS[] = {
    {"UPDATE", SK_STATE_UNSUPPORTED, REWRITE_HINT},  {"DELETE", SK_STATE_UNSUPPORTED, REWRITE_HINT},
    {"MERGE", SK_STATE_UNSUPPORTED, REWRITE_HINT},   {"TRUNCATE", SK_STATE_UNSUPPORTED, REWRITE_HINT},
    {"ALTER", SK_STATE_UNSUPPORTED, REWRITE_HINT},   {"ATTACH", SK_STATE_FORBIDDEN, FILES_HINT},
    {"DETACH", SK_STATE_FORBIDDEN, FILES_HINT},      {"USE", SK_STATE_FORBIDDEN, FILES_HINT},
    {"EXPORT", SK_STATE_FORBIDDEN, COPY_HINT},       {"IMPORT", SK_STATE_FORBIDDEN, FILES_HINT},
    {"LOAD", SK_STATE_FORBIDDEN, ENGINE_HINT},       {"INSTALL", SK_STATE_FORBIDDEN, ENGINE_HINT},
    {"FORCE", SK_STATE_FORBIDDEN, ENGINE_HINT},      {"PRAGMA", SK_STATE_FORBIDDEN, ENGINE_HINT},
    {"CALL", SK_STATE_FORBIDDEN, ENGINE_HINT},       {"CHECKPOINT", SK_STATE_FORBIDDEN, ENGINE_HINT},
    {"VACUUM", SK_STATE_UNSUPPORTED, ENGINE_HINT},   {"ANALYZE", SK_STATE_UNSUPPORTED, ENGINE_HINT},
    {"CREATE", SK_STATE_UNSUPPORTED, OBJECTS_HINT},  {"DROP", SK_STATE_UNSUPPORTED, OBJECTS_HINT},
    {"COMMENT", SK_STATE_UNSUPPORTED, OBJECTS_HINT}, {"GRANT", SK_STATE_UNSUPPORTED, OBJECTS_HINT},
    {"REVOKE", SK_STATE_UNSUPPORTED, OBJECTS_HINT},  {"PREPARE", SK_STATE_UNSUPPORTED, PREPARE_HINT},
    {"EXECUTE", SK_STATE_UNSUPPORTED, PREPARE_HINT},
};

bool sk_parse_query(sk_parser *parser) {
    if (sk_at_end(&parser->tokens)) {
        return sk_fail_syntax(&parser->tokens, parser->error);
    }
    for (size_t i = 0; i < SK_COUNT(REFUSALS); i++) {
        sk_tokens rest = parser->tokens;
        if (sk_accept(&rest, REFUSALS[i].words)) {
            const char *what = REFUSALS[i].words;
            if (REFUSALS[i].hint == OBJECTS_HINT) {
                sk_accept(&rest, "or replace");
                const char *object = sk_accept_name(parser->arena, &rest, false);
                what = sk_arena_format(parser->arena, "%s %s", what, object != NULL ? object : "...");
            }
            return refuse(parser, REFUSALS[i].sqlstate, what, REFUSALS[i].hint);
        }
    }
    parser->command->query = parser->tokens;
    parser->tokens.next = parser->tokens.end;
    return true;
}

static bool parse_explain_option(sk_parser *parser, sk_tokens *options) {
    static const char *const FORMATS[] = {[SK_EXPLAIN_TEXT] = "format text",
                                          [SK_EXPLAIN_JSON] = "format json",
                                          [SK_EXPLAIN_DOT] = "format dot"};
    for (size_t i = 0; i < SK_COUNT(FORMATS); i++) {
        if (sk_accept(options, FORMATS[i])) {
            parser->command->format = (sk_explain_format)i;
            return true;
        }
    }
    bool analyze = sk_accept(options, "analyze") || sk_accept(options, "analyse");
    if (!analyze && !sk_accept(options, "verbose") && !sk_accept(options, "costs") &&
        !sk_accept(options, "timing") && !sk_accept(options, "buffers")) {
        sk_fail_syntax(options, parser->error);
        return sk_hint(parser->error, "EXPLAIN takes ANALYZE, and FORMAT TEXT, JSON or DOT.");
    }
    bool off = sk_accept(options, "false") || sk_accept(options, "off");
    (void)(off || sk_accept(options, "true") || sk_accept(options, "on"));
    parser->command->analyze = analyze ? !off : parser->command->analyze;
    return true;
}

/* A parenthesis after EXPLAIN or a table's name opens either a list or the query. */
static bool opens_query(sk_tokens tokens) {
    return sk_peek(tokens, "( select") || sk_peek(tokens, "( with") || sk_peek(tokens, "( from") ||
           sk_peek(tokens, "( values (") || sk_peek(tokens, "( (");
}

static bool parse_explain(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_tokens options;
    if (!opens_query(*tokens) && sk_accept_group(tokens, &options)) {
        do {
            if (!parse_explain_option(parser, &options)) {
                return false;
            }
        } while (sk_accept(&options, ","));
        return sk_expect_end(&options, parser->error) && sk_parse_query(parser);
    }
    parser->command->analyze = sk_accept(tokens, "analyze") || sk_accept(tokens, "analyse");
    sk_accept(tokens, "verbose");
    return sk_parse_query(parser);
}

static bool parse_table_name(sk_parser *parser) {
    const char *name = sk_accept_name(parser->arena, &parser->tokens, false);
    if (name != NULL && sk_accept(&parser->tokens, ".")) {
        if (strcasecmp(name, "public") != 0 && strcasecmp(name, "main") != 0) {
            return sk_fail(parser->error, "3F000", "tables and views are in the schema public, not \"%s\"",
                           name);
        }
        name = sk_accept_name(parser->arena, &parser->tokens, false);
    }
    parser->command->name = name;
    return name != NULL || sk_fail_syntax(&parser->tokens, parser->error);
}

static bool add_column(sk_parser *parser, const char *name) {
    enum {
        MOST_COLUMNS = 4096
    };
    SK_PUSH(parser->arena, parser->command->columns, name);
    return parser->command->columns.count <= MOST_COLUMNS ||
           sk_fail(parser->error, SK_STATE_LIMIT, "a list can name at most %d columns", MOST_COLUMNS);
}

static bool parse_columns(sk_parser *parser) {
    sk_tokens list;
    if (opens_query(parser->tokens) || !sk_accept_group(&parser->tokens, &list)) {
        return true;
    }
    do {
        const char *name = sk_accept_name(parser->arena, &list, false);
        if (name == NULL) {
            return sk_fail_syntax(&list, parser->error);
        }
        if (!add_column(parser, name)) {
            return false;
        }
    } while (sk_accept(&list, ","));
    return sk_expect_end(&list, parser->error);
}

/* Reads COPY t (a, b) as SELECT a, b FROM t, by replacing the tokens in place. */
static bool parse_copied_table(sk_parser *parser) {
    sk_token *first = parser->tokens.next;
    while (sk_accept_name(parser->arena, &parser->tokens, false) != NULL && sk_accept(&parser->tokens, ".")) {
    }
    if (parser->tokens.next == first) {
        return sk_fail_syntax(&parser->tokens, parser->error);
    }
    sk_token *end = parser->tokens.next;
    if (!parse_columns(parser)) {
        return false;
    }
    sk_buffer select = {0};
    SK_EACH (column, parser->command->columns) {
        sk_buffer_add_text(&select, select.size == 0 ? "SELECT " : ", ");
        sk_buffer_add_identifier(&select, *column);
    }
    sk_buffer_add_text(&select, " FROM");
    first[-1].replacement = sk_buffer_finish(&select, parser->arena);
    parser->command->query = (sk_tokens){parser->tokens.text, first - 1, end};
    return true;
}

static bool parse_copy(sk_parser *parser) {
    sk_parser inner = *parser;
    if (sk_accept_group(&parser->tokens, &inner.tokens) ? !sk_parse_query(&inner)
                                                        : !parse_copied_table(parser)) {
        return false;
    }
    if (sk_peek(parser->tokens, "from stdin")) {
        return refuse(parser, SK_STATE_UNSUPPORTED, "COPY FROM STDIN", COPY_HINT);
    }
    if (!sk_accept(&parser->tokens, "to stdout")) {
        return refuse(parser, SK_STATE_FORBIDDEN, "COPY to or from a file or a program", COPY_HINT);
    }
    sk_tokens options = parser->tokens;
    parser->tokens.next = parser->tokens.end;
    return sk_copy_parse(parser->arena, options, &parser->command->copy, parser->error);
}

static bool begins_constraint(sk_tokens tokens) {
    static const char *const WORDS[] = {"not", "null",       "primary",    "unique",  "check",     "default",
                                        "as",  "references", "constraint", "foreign", "generated", "collate"};
    for (size_t i = 0; i < SK_COUNT(WORDS); i++) {
        if (sk_peek(tokens, WORDS[i])) {
            return true;
        }
    }
    return false;
}

/* Reads (a INT, b TEXT) as SELECT CAST(NULL AS INT), CAST(NULL AS TEXT), so that the engine resolves the
 * types. */
static bool parse_column_types(sk_parser *parser, sk_tokens list) {
    sk_command *command = parser->command;
    command->query = (sk_tokens){list.text, list.next - 1, list.end + 1};
    command->tag = "CREATE TABLE";
    command->no_rows = true;
    list.next[-1].replacement = "SELECT ";
    do {
        sk_token *first = list.next;
        const char *name = begins_constraint(list) ? NULL : sk_accept_name(parser->arena, &list, false);
        for (sk_tokens group; !sk_at_end(&list) && !sk_peek(list, ",") && !begins_constraint(list);) {
            list.next += !sk_accept_group(&list, &group);
        }
        if (begins_constraint(list)) {
            return refuse(parser, SK_STATE_UNSUPPORTED, "a constraint or a default",
                          "Give each column only a name and a type.");
        }
        if (name == NULL || list.next == first + 1) {
            return sk_fail_syntax(&list, parser->error);
        }
        if (!add_column(parser, name)) {
            return false;
        }
        first->replacement = "CAST(NULL AS ";
        list.next->replacement = sk_at_end(&list) ? ")" : "),";
    } while (sk_accept(&list, ","));
    return true;
}

static bool parse_definition(sk_parser *parser) {
    if (!parse_table_name(parser)) {
        return false;
    }
    sk_tokens rest = parser->tokens;
    sk_tokens list;
    if (parser->command->kind == SK_COMMAND_CREATE_TABLE && sk_accept_group(&rest, &list) &&
        sk_at_end(&rest)) {
        parser->tokens = rest;
        return parse_column_types(parser, list);
    }
    return parse_columns(parser) && sk_expect(&parser->tokens, "as", parser->error) && sk_parse_query(parser);
}

static bool parse_create(sk_parser *parser) {
    parser->command->mode = sk_accept(&parser->tokens, "if not exists") ? SK_SAVE_IF_ABSENT : SK_SAVE_CREATE;
    return parse_definition(parser);
}

static bool parse_replace(sk_parser *parser) {
    parser->command->mode = SK_SAVE_REPLACE;
    return parse_definition(parser);
}

static bool parse_insert(sk_parser *parser) {
    parser->command->mode = SK_SAVE_APPEND;
    if (!parse_table_name(parser) || !parse_columns(parser)) {
        return false;
    }
    for (sk_tokens rest = parser->tokens; !sk_at_end(&rest); rest.next++) {
        if (sk_peek(rest, "returning") || sk_peek(rest, "on conflict") || sk_peek(rest, "default values")) {
            return refuse(parser, SK_STATE_UNSUPPORTED,
                          "INSERT with RETURNING, ON CONFLICT or DEFAULT VALUES",
                          "Use INSERT INTO t [(columns)] with SELECT or VALUES.");
        }
    }
    if (sk_peek(parser->tokens, "by name")) {
        return refuse(parser, SK_STATE_UNSUPPORTED, "INSERT BY NAME",
                      "List the columns after the table's name.");
    }
    return sk_parse_query(parser);
}

static bool parse_drop(sk_parser *parser) {
    parser->command->if_exists = sk_accept(&parser->tokens, "if exists");
    if (!parse_table_name(parser)) {
        return false;
    }
    (void)(sk_accept(&parser->tokens, "restrict") || sk_accept(&parser->tokens, "cascade"));
    return true;
}

/* A name such as node-1.example need not be quoted: it is all the tokens that touch each other. */
static bool parse_worker(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    const sk_token *first = tokens->next;
    parser->command->name = sk_accept_value(parser->arena, tokens);
    if (parser->command->name == NULL) {
        return sk_fail_syntax(tokens, parser->error);
    }
    while (!sk_at_end(tokens) && tokens->next->start == tokens->next[-1].end) {
        tokens->next++;
    }
    if (tokens->next != first + 1) {
        size_t length = tokens->next[-1].end - first->start;
        parser->command->name = sk_arena_text_n(parser->arena, tokens->text + first->start, length);
    }
    return true;
}

/* The first row whose words match is taken. */
static const struct {
    const char *words;
    sk_command_kind kind;
    const char *tag;
    bool (*parse)(sk_parser *parser);
} GRAMMAR[] = {
    {"explain", SK_COMMAND_EXPLAIN, "EXPLAIN", parse_explain},
    {"copy", SK_COMMAND_COPY, "COPY", parse_copy},
    {"set", SK_COMMAND_SET, "SET", sk_parse_set},
    {"reset", SK_COMMAND_SET, "RESET", sk_parse_reset},
    {"show", SK_COMMAND_SHOW, "SHOW", sk_parse_show},
    {"begin", SK_COMMAND_BEGIN, "BEGIN", sk_parse_begin},
    {"start transaction", SK_COMMAND_BEGIN, "START TRANSACTION", sk_parse_begin},
    {"commit", SK_COMMAND_COMMIT, "COMMIT", sk_parse_end},
    {"end", SK_COMMAND_COMMIT, "COMMIT", sk_parse_end},
    {"rollback", SK_COMMAND_ROLLBACK, "ROLLBACK", sk_parse_end},
    {"abort", SK_COMMAND_ROLLBACK, "ROLLBACK", sk_parse_end},
    {"savepoint", SK_COMMAND_SAVEPOINT, "SAVEPOINT", sk_parse_name},
    {"release savepoint", SK_COMMAND_RELEASE, "RELEASE", sk_parse_name},
    {"release", SK_COMMAND_RELEASE, "RELEASE", sk_parse_name},
    {"deallocate prepare", SK_COMMAND_DEALLOCATE, "DEALLOCATE", sk_parse_name_or_all},
    {"deallocate", SK_COMMAND_DEALLOCATE, "DEALLOCATE", sk_parse_name_or_all},
    {"discard all", SK_COMMAND_DISCARD, "DISCARD ALL", NULL},
    {"discard plans", SK_COMMAND_NOTHING, "DISCARD PLANS", NULL},
    {"discard sequences", SK_COMMAND_NOTHING, "DISCARD SEQUENCES", NULL},
    {"discard temp", SK_COMMAND_NOTHING, "DISCARD TEMP", NULL},
    {"unlisten *", SK_COMMAND_NOTHING, "UNLISTEN", NULL},
    {"declare", SK_COMMAND_DECLARE, "DECLARE CURSOR", sk_parse_declare},
    {"fetch", SK_COMMAND_FETCH, "FETCH", sk_parse_fetch},
    {"move", SK_COMMAND_MOVE, "MOVE", sk_parse_fetch},
    {"close", SK_COMMAND_CLOSE, "CLOSE CURSOR", sk_parse_name_or_all},
    {"create view", SK_COMMAND_CREATE_VIEW, "CREATE VIEW", parse_create},
    {"create or replace view", SK_COMMAND_CREATE_VIEW, "CREATE VIEW", parse_replace},
    {"drop view", SK_COMMAND_DROP_VIEW, "DROP VIEW", parse_drop},
    {"create table", SK_COMMAND_CREATE_TABLE, "SELECT", parse_create},
    {"create or replace table", SK_COMMAND_CREATE_TABLE, "SELECT", parse_replace},
    {"insert into", SK_COMMAND_INSERT, "INSERT 0", parse_insert},
    {"drop table", SK_COMMAND_DROP_TABLE, "DROP TABLE", parse_drop},
    {"drain worker", SK_COMMAND_DRAIN, "DRAIN WORKER", parse_worker},
    {"resume worker", SK_COMMAND_RESUME, "RESUME WORKER", parse_worker},
    {"forget worker", SK_COMMAND_FORGET, "FORGET WORKER", parse_worker},
    {"", SK_COMMAND_QUERY, "SELECT", sk_parse_query},
};

bool sk_command_parse(sk_arena *arena, sk_tokens tokens, sk_command *command, sk_error *error) {
    *command = (sk_command){.kind = SK_COMMAND_EMPTY};
    if (sk_at_end(&tokens)) {
        return true;
    }
    size_t row = 0;
    while (!sk_accept(&tokens, GRAMMAR[row].words)) {
        row++;
    }
    command->kind = GRAMMAR[row].kind;
    command->tag = GRAMMAR[row].tag;
    sk_parser parser = {arena, tokens, command, error};
    return (GRAMMAR[row].parse == NULL || GRAMMAR[row].parse(&parser)) &&
           sk_expect_end(&parser.tokens, error);
}
