/* The state of one query's rewriting, and the form of a rule. */
#ifndef SKEIN_SYNTAX_REWRITER_H
#define SKEIN_SYNTAX_REWRITER_H

#include "coordinator/postgres/syntax/spelling.h"
#include "coordinator/system/state.h"
#include "skein/syntax.h"

/* What a query's meaning depends on, beside its text. */
typedef struct {
    sk_binding *binding;
    const sk_system_state *session; /* with its cluster and variables */
    uint32_t process;
    bool postgres;              /* the dialect */
    bool for_view;              /* the text will be kept, and read by other sessions */
    bool for_workers;           /* the workers must run it, even if it reads only system tables */
    sk_numbers parameter_types; /* only while they are inferred: each that is 0 may be filled in */
    bool for_macro;             /* it is a macro's body, which does not bind by itself */
    bool keep_views;            /* no view is to be replaced by its query */
} sk_dialect_context;

/* Something whose name or columns a query can use. Each sees those before it, so one of them is a whole
 * scope. */
typedef struct sk_scope {
    struct sk_scope *previous;
    size_t index;   /* in sk_rewriter.scopes */
    unsigned level; /* the same for the items of one FROM clause */
    enum {
        SK_SCOPE_TABLE,
        SK_SCOPE_CTE,
        SK_SCOPE_SELECT_LIST,
        SK_SCOPE_LAMBDA
    } kind;
    const char *name;
    sk_ast *node;       /* the table reference, the CTE, the select, or the call with the lambda */
    sk_ast *parameters; /* a lambda's */
    size_t
        first; /* the index of the first scope inside the node: a column of an earlier one is a correlation */
    bool system; /* its rows come from system tables alone */
    bool described;
    sk_columns columns; /* empty if they cannot be found */
} sk_scope;

typedef struct sk_rewriter sk_rewriter;

typedef enum {
    SK_POSTGRES_ONLY,
    SK_EITHER_DIALECT, /* what it rewrites is an error to DuckDB */
} sk_rule_reach;

/* A function or an operator that is just a template for certain arguments. See signature.h. */
typedef struct {
    const char *names;
    const char *arguments;
    const char *template;
    sk_rule_reach reach;
    const char *
        set; /* if the template's list is a set of rows: the names of its columns, or "" for the function's */
} sk_signature;

/*
 * Any of the hooks may be NULL. Each sees a node after all that is inside it, and checks the dialect itself.
 * An expression goes to the next rule, and to the rule's signatures, only while `expression` returns false.
 */
typedef struct {
    bool (*expression)(sk_rewriter *rewriter, sk_ast *node);
    const sk_signature *signatures; /* ends with one that has no names */
    void (*table)(sk_rewriter *rewriter, sk_ast *table);
    void (*query)(sk_rewriter *rewriter, sk_ast *query);
    void (*before_query)(sk_rewriter *rewriter, sk_ast *query);
} sk_dialect_rule;

struct sk_rewriter {
    sk_dialect_context context;
    bool postgres;
    sk_arena *arena;
    const sk_dialect_rule *const *rules; /* ends with NULL */
    sk_spelling spelling;
    sk_ast *root;
    json_t *made; /* keeps the nodes that rules make */

    SK_LIST(sk_scope *) scopes;
    sk_scope *scope; /* of the node in hand */
    unsigned levels;
    unsigned expansions;  /* of views */
    size_t system_tables; /* how many of each kind have been met so far */
    size_t data_tables;

    bool changed; /* a rule that edits a node by itself must set this */
    bool
        personal; /* the result depends on more than the text, the dialect, the search path and the cluster */
    const char *undecided; /* something that needed an operand's type, and could not get it */
    sk_error error;        /* set it to refuse the query */
};

#endif
