/*
 * The statements that change tables and the catalog, parsed. Queries, expressions and types stay runs of
 * tokens, since only DuckDB can read those. A run whose `text` is NULL is absent.
 */
#ifndef SKEIN_COORDINATOR_WRITE_SYNTAX_H
#define SKEIN_COORDINATOR_WRITE_SYNTAX_H

#include "skein/lexer.h"

typedef enum {
    SK_WRITE_INSERT,
    SK_WRITE_UPDATE,
    SK_WRITE_DELETE,
    SK_WRITE_MERGE,
    SK_WRITE_TRUNCATE,
    SK_WRITE_COPY_FROM,
    SK_WRITE_EXPORT, /* COPY ... TO a folder */
    SK_WRITE_CREATE_TABLE,
    SK_WRITE_CREATE_VIEW,
    SK_WRITE_CREATE_MACRO,
    SK_WRITE_CREATE_SCHEMA,
    SK_WRITE_CREATE_INDEX,
    SK_WRITE_DROP,
    SK_WRITE_ALTER,
    SK_WRITE_COMMENT,
    SK_WRITE_VACUUM,
    SK_WRITE_ANALYZE,
    SK_WRITE_REBALANCE,
    SK_WRITE_ACCESS, /* roles, owners and privileges */
} sk_write_kind;

/* What DROP, ALTER or COMMENT is about. */
typedef enum {
    SK_SUBJECT_TABLE,
    SK_SUBJECT_VIEW,
    SK_SUBJECT_MACRO,
    SK_SUBJECT_SCHEMA,
    SK_SUBJECT_INDEX,
    SK_SUBJECT_COLUMN,
} sk_subject;

/* As written: the parts that were left out are NULL. */
typedef struct {
    const char *database;
    const char *schema;
    const char *name;
} sk_qualified_name;

typedef SK_LIST(sk_tokens) sk_token_runs;

typedef struct {
    const char *name;
    sk_tokens type;
    sk_tokens default_value;
    bool not_null;
} sk_column_syntax;

/* Each list names columns. */
typedef struct {
    sk_texts partition;
    sk_texts sort;
    sk_texts bucket;
    uint32_t buckets;
} sk_layout_syntax;

typedef enum {
    SK_ALTER_RENAME,
    SK_ALTER_SET_SCHEMA,
    SK_ALTER_ADD_COLUMN,
    SK_ALTER_DROP_COLUMN,
    SK_ALTER_RENAME_COLUMN,
    SK_ALTER_DEFAULT,  /* sets or drops column.default_value */
    SK_ALTER_NOT_NULL, /* sets or drops column.not_null */
    SK_ALTER_PARTITION,
    SK_ALTER_SORT,
    SK_ALTER_BUCKET,
    SK_ALTER_NOTHING, /* adds a constraint that is NOT ENFORCED */
} sk_alteration_kind;

typedef struct {
    sk_alteration_kind kind;
    sk_column_syntax column;
    const char *new_name;
    bool optional; /* IF EXISTS or IF NOT EXISTS */
    bool cascade;
    sk_layout_syntax layout;
} sk_alteration;

typedef enum {
    SK_WHEN_MATCHED,
    SK_WHEN_ONLY_IN_SOURCE, /* NOT MATCHED [BY TARGET] */
    SK_WHEN_ONLY_IN_TARGET, /* NOT MATCHED BY SOURCE */
} sk_match;

/* The numbers appear in the rows of a statement's changes. */
typedef enum {
    SK_ACTION_NOTHING,
    SK_ACTION_DELETE,
    SK_ACTION_UPDATE,
    SK_ACTION_INSERT,
} sk_action;

typedef enum {
    SK_VALUES_LISTED,
    SK_VALUES_BY_NAME,     /* MERGE: each column takes the source's column of its name */
    SK_VALUES_BY_POSITION, /* MERGE: or the one at its place */
} sk_value_source;

/* One WHEN of a MERGE. UPDATE and DELETE have exactly one, with no condition. */
typedef struct {
    sk_match match;
    sk_tokens condition;
    sk_action action;
    sk_value_source source;
    sk_texts columns; /* an INSERT may list none */
    sk_token_runs values;
} sk_when_clause;

typedef struct {
    sk_write_kind kind;
    const char *tag; /* for CommandComplete */
    sk_subject subject;
    sk_qualified_name target;
    SK_LIST(sk_qualified_name) targets; /* DROP, TRUNCATE, VACUUM and ANALYZE take several */
    SK_LIST(sk_texts) target_columns;   /* VACUUM and ANALYZE: those listed after each */
    bool analyze;                       /* ANALYZE, or VACUUM with it */
    sk_tokens all;

    bool if_exists;
    bool if_not_exists;
    bool replace;
    bool temporary;
    bool drop_on_commit;
    bool cascade;
    bool full; /* VACUUM FULL */

    sk_texts columns; /* the list after the name; for COMMENT ON COLUMN, the one column */
    sk_tokens query;  /* of INSERT, CREATE ... AS and an export; a macro's body */
    bool by_name;
    bool no_data;

    sk_tokens with; /* the CTEs before the statement, with the word WITH */
    const char *alias;
    sk_tokens source;    /* FROM of UPDATE, USING of DELETE and MERGE */
    sk_tokens condition; /* what follows WHERE; for MERGE, the join's qualifier with its ON or USING */
    SK_LIST(sk_when_clause) clauses;

    SK_LIST(sk_column_syntax) definitions;
    sk_qualified_name like;
    bool like_defaults;
    sk_layout_syntax layout;
    SK_LIST(sk_alteration) alterations;

    sk_tokens parameters; /* of a macro */
    bool table_macro;
    const char *text; /* a comment, or NULL to remove it; the folder of an export; an index's name, or NULL */
    sk_tokens options; /* COPY FROM: all that follows STDIN */
    const char *compression;
    const struct sk_access_change *access; /* see roles/change.h */
} sk_write_syntax;

/* Divides a run at the commas that no bracket encloses. An empty run has no items. */
sk_token_runs sk_split_items(sk_arena *arena, sk_tokens tokens);
/* Reads up to three names with dots between them. */
bool sk_accept_qualified_name(sk_arena *arena, sk_tokens *tokens, sk_qualified_name *name);

#endif
