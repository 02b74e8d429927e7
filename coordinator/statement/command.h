/* A parsed statement, and the form in which each file of this folder offers its kinds of statement. */
#ifndef SKEIN_STATEMENT_COMMAND_H
#define SKEIN_STATEMENT_COMMAND_H

#include "coordinator/postgres/inference.h"
#include "coordinator/session/session.h"
#include "coordinator/statement/copy_format.h"
#include "coordinator/write/syntax.h"

/* What code outside a statement's own file must tell apart. */
typedef enum {
    SK_COMMAND_OTHER,
    SK_COMMAND_EMPTY,
    SK_COMMAND_QUERY,
    SK_COMMAND_EXPLAIN,
    SK_COMMAND_COPY,
    SK_COMMAND_FETCH,  /* or MOVE */
    SK_COMMAND_ENDING, /* COMMIT and ROLLBACK, which a failed transaction still takes */
} sk_command_kind;

typedef enum {
    SK_EXPLAIN_TEXT,
    SK_EXPLAIN_JSON,
    SK_EXPLAIN_DOT,
} sk_explain_format;

struct sk_row_stream;

/* Runs a command. It may change the command's tag, and leaves CommandComplete to its caller. */
typedef sk_progress sk_runner(sk_portal *portal, sk_error *error);
/* For a command that returns rows: done once `stream` knows its columns. It is done before the runner is
 * called. */
typedef sk_progress sk_describer(sk_portal *portal, struct sk_row_stream **stream, sk_error *error);

/* Each kind uses the few fields that concern it. */
typedef struct {
    sk_command_kind kind;
    sk_runner *run; /* NULL if there is nothing to do */
    sk_describer *describe;
    const char *tag;   /* for CommandComplete */
    const char *name;  /* of the setting, cursor, table and so on; NULL for ALL */
    sk_tokens query;   /* `text` is NULL if there is none */
    sk_texts columns;  /* COPY */
    const char *value; /* SET; NULL to reset. BEGIN: transaction_read_only, if given */
    bool local;        /* SET LOCAL */
    bool analyze;
    sk_explain_format format;
    sk_copy_options copy;
    bool binary; /* DECLARE */
    bool hold;
    uint64_t count;        /* FETCH and MOVE */
    const char *isolation; /* BEGIN and SET TRANSACTION, if given */
    const sk_write_syntax *write;
    /* NULL, or gives a query that holds all the parameters; and NULL, or a new reference to what that binds
     * in. */
    const char *(*compose)(sk_portal *portal, const sk_cluster **snapshot, sk_error *error);
    sk_described_query described; /* of a query with parameters; see sk_job_request */
} sk_command;

/* What it puts in the command lives in the arena, or points into the tokens. */
typedef struct {
    sk_arena *arena;
    sk_tokens tokens;
    sk_command *command;
    sk_error *error;
} sk_parser;

/* One kind of statement. A list of them ends with one that has no words. */
typedef struct {
    const char *words; /* that it begins with; see sk_accept */
    const char *tag;
    bool (*parse)(sk_parser *parser); /* reads what follows the words, and may change the rest; can be NULL */
    sk_runner *run;
    sk_describer *describe;
    sk_command_kind kind;
} sk_syntax;

#endif
