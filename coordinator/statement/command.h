/* Tells what kind of statement a client sent, and parses those that are not simply queries for the engine. */
#ifndef SKEIN_STATEMENT_COMMAND_H
#define SKEIN_STATEMENT_COMMAND_H

#include "coordinator/catalog/saved.h"
#include "coordinator/statement/copy.h"

typedef enum {
    SK_COMMAND_EMPTY,
    SK_COMMAND_QUERY,
    SK_COMMAND_EXPLAIN,
    SK_COMMAND_COPY,
    SK_COMMAND_SET,
    SK_COMMAND_SHOW,
    SK_COMMAND_BEGIN,
    SK_COMMAND_COMMIT,
    SK_COMMAND_ROLLBACK,
    SK_COMMAND_SAVEPOINT,
    SK_COMMAND_RELEASE,
    SK_COMMAND_ROLLBACK_TO,
    SK_COMMAND_DEALLOCATE,
    SK_COMMAND_DISCARD,
    SK_COMMAND_NOTHING, /* has nothing to act on here, as DISCARD PLANS */
    SK_COMMAND_DECLARE,
    SK_COMMAND_FETCH,
    SK_COMMAND_MOVE,
    SK_COMMAND_CLOSE,
    SK_COMMAND_CREATE_VIEW,
    SK_COMMAND_DROP_VIEW,
    SK_COMMAND_CREATE_TABLE,
    SK_COMMAND_INSERT,
    SK_COMMAND_DROP_TABLE,
    SK_COMMAND_DRAIN,
    SK_COMMAND_RESUME,
    SK_COMMAND_FORGET,
} sk_command_kind;

typedef enum {
    SK_EXPLAIN_TEXT,
    SK_EXPLAIN_JSON,
    SK_EXPLAIN_DOT,
} sk_explain_format;

/* Each kind uses the few fields that concern it. */
typedef struct {
    sk_command_kind kind;
    const char *tag;   /* for CommandComplete */
    const char *name;  /* of the setting, cursor, table and so on; NULL for ALL */
    sk_tokens query;   /* `text` is NULL if there is none */
    sk_texts columns;  /* CREATE, INSERT and COPY */
    const char *value; /* SET; NULL to reset. BEGIN: transaction_read_only, if given */
    bool local;        /* SET LOCAL */
    bool analyze;
    sk_explain_format format;
    sk_copy_options copy;
    bool binary; /* DECLARE */
    bool hold;
    uint64_t count; /* FETCH and MOVE */
    sk_save_mode mode;
    bool no_rows; /* CREATE TABLE without AS: the query only gives the types */
    bool if_exists;
} sk_command;

/* Parses one statement. What is in the command lives in the arena, or points into the tokens. */
bool sk_command_parse(sk_arena *arena, sk_tokens tokens, sk_command *command, sk_error *error) SK_CHECKED;

/* The grammar, which command.c picks from. Each reads what follows the words that chose it. */
typedef struct {
    sk_arena *arena;
    sk_tokens tokens;
    sk_command *command;
    sk_error *error;
} sk_parser;

bool sk_parse_query(sk_parser *parser);
bool sk_parse_set(sk_parser *parser);
bool sk_parse_reset(sk_parser *parser);
bool sk_parse_show(sk_parser *parser);
bool sk_parse_begin(sk_parser *parser);
bool sk_parse_end(sk_parser *parser);
bool sk_parse_name(sk_parser *parser);
bool sk_parse_name_or_all(sk_parser *parser);
bool sk_parse_declare(sk_parser *parser);
bool sk_parse_fetch(sk_parser *parser);

#endif
