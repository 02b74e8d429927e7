/*
 * The logical tree: what a query computes, with shared subplans as CTEs beside it. It says nothing of where
 * rows are. It lasts from one version of a plan to the next, and a subtree whose stage has been committed
 * becomes a STORED leaf.
 */
#ifndef SKEIN_PLANNER_LOGICAL_NODE_H
#define SKEIN_PLANNER_LOGICAL_NODE_H

#include "planner/logical/expression.h"
#include "planner/logical/scheme.h"
#include "skein/statistics.h"
#include "skein/task.h"

typedef enum {
    SK_NODE_SCAN,      /* `table`; outputs[i] is its column source_columns[i] */
    SK_NODE_VALUES,    /* `text` is a whole SELECT with no table that yields the outputs: constants, range(),
                          nothing */
    SK_NODE_CTE,       /* reads `cte`; outputs[i] is output source_columns[i] of its producer */
    SK_NODE_STORED,    /* reads `stored`, likewise. Made by the planner */
    SK_NODE_FILTER,    /* all of `expressions` hold */
    SK_NODE_PROJECT,   /* outputs[i] is expressions[i]; a bare column keeps its id, unless it is already an
                          output */
    SK_NODE_AGGREGATE, /* outputs: `groups` (new ids), then `aggregates`, then `groupings` */
    SK_NODE_DISTINCT,  /* DISTINCT ON (`expressions`), keeping the first row by `order` if there is one */
    SK_NODE_WINDOW,    /* adds a column for each of `expressions`: calls that hold their whole OVER clause */
    SK_NODE_UNNEST,    /* adds a column for each of `expressions`: the lists, unnested side by side */
    SK_NODE_SORT,      /* by `order`; with a `limit` or an `offset` it is a top-N */
    SK_NODE_LIMIT,     /* `limit` and `offset`; or, if not NULL, `text` is the whole clause (a percentage) */
    SK_NODE_SAMPLE, /* `text` follows USING SAMPLE; `per_row` if each row or vector is drawn independently */
    SK_NODE_JOIN,   /* children[0] probes, children[1] builds */
    SK_NODE_UNION_ALL, /* two or more children; the set operations have new ids, and match columns by position
                        */
    SK_NODE_SET,       /* `text` is INTERSECT, INTERSECT ALL, EXCEPT or EXCEPT ALL; two children */
    SK_NODE_RECURSIVE, /* children[0] seeds and children[1] steps; `text` is UNION or UNION ALL */
    SK_NODE_WORKING, /* the working table of the SK_NODE_RECURSIVE above with this `recursion`; as SK_NODE_CTE
                      */
} sk_node_kind;

/*
 * Outputs: both sides' columns, left first; for SEMI and ANTI the left's; for MARK the left's and then the
 * mark. RIGHT_SEMI and RIGHT_ANTI output the right's. SINGLE is LEFT that fails on a second match.
 */
typedef enum {
    SK_JOIN_INNER, /* with no condition, a cross product */
    SK_JOIN_LEFT,
    SK_JOIN_RIGHT,
    SK_JOIN_FULL,
    SK_JOIN_SEMI,
    SK_JOIN_ANTI,
    SK_JOIN_RIGHT_SEMI,
    SK_JOIN_RIGHT_ANTI,
    SK_JOIN_MARK,
    SK_JOIN_SINGLE,
} sk_join_kind;

/* Each side reads only its own child, and the two have the same type. */
typedef struct {
    const sk_expression *left;
    const char *operation; /* one of the comparisons of expression.h */
    const sk_expression *right;
} sk_condition;

typedef struct {
    const sk_expression *expression;
    bool descending;
    bool nulls_first;
} sk_sort_key;
typedef SK_LIST(sk_sort_key) sk_sort_keys;

/* name([DISTINCT] arguments ORDER BY order) FILTER (filter), cast to its output's type. */
typedef struct {
    const char *name; /* as SQL can call it: sum and not sum_no_overflow; count_star has no arguments */
    sk_expressions arguments; /* with those that DuckDB had moved into function_data, as constants */
    bool distinct;
    const sk_expression *filter;
    sk_sort_keys order;
} sk_aggregate;

typedef struct {
    sk_column_id id;
    const char *type;
} sk_attribute;
typedef SK_LIST(sk_attribute) sk_attributes;
typedef SK_LIST(sk_numbers) sk_number_sets;

typedef struct sk_node sk_node;
typedef SK_LIST(sk_node *) sk_nodes;

typedef struct {
    sk_column_id id;
    double distinct; /* an upper bound, unless measured or bounded */
    double likely;   /* 0, or a guess at `distinct` from the files, too rough to order joins by */
    double nulls;    /* as a share of the rows */
    double width;
    bool measured; /* `distinct` comes from a sketch, or from ANALYZE */
    bool bounded;  /* by `least` and `greatest` */
    double least;
    double greatest;
    const sk_column_statistics *analyzed; /* NULL, or those of the table's column that it is */
} sk_column_estimate;

typedef struct {
    double rows;
    bool analyzed; /* every table below has statistics */
    double work;   /* nanoseconds for one thread to compute the subtree */
    bool measured; /* some finished stage lies below */
    SK_LIST(sk_column_estimate) columns;
} sk_estimate;

/* The output of a committed stage, as the rest of the logical tree knows it. */
typedef struct {
    uint32_t stage;          /* its index in the table of committed stages */
    const sk_node *producer; /* with what was expected of it */
    bool finished;           /* only then are the rest known */
    uint64_t rows;
    uint64_t bytes;
    uint64_t largest_partition; /* in bytes; 0 if there is only one */
    uint64_t *nulls;            /* for each column */
    double *distinct;           /* for each column; -1 where it was not sketched */
} sk_stored;

typedef enum {
    SK_PHASE_ONLY,
    SK_PHASE_PARTIAL, /* the lower half of an aggregate, top-N or limit: right on any share of the rows */
    SK_PHASE_FINAL,
} sk_phase;

/* A subplan with several readers: a WITH query, a repeated subplan, or the outer side of a delim join. */
typedef struct sk_cte {
    uint32_t id; /* its index in sk_logical.ctes */
    const char *name;
    bool materialized;       /* the query said MATERIALIZED, or may have */
    sk_node *producer;       /* NULL once it is committed or inlined, or if nothing reads it */
    const sk_stored *stored; /* NULL until it is committed */
    const char *inlined;     /* NULL, or why each reader has its own copy of the producer */
} sk_cte;

#define SK_NO_LIMIT UINT64_MAX

/* A node that filters, sorts or limits has its child's outputs. One that adds columns has those first. */
struct sk_node {
    sk_node_kind kind;
    sk_nodes children;
    sk_attributes outputs; /* no id twice; may be empty */

    const sk_table *table;
    struct sk_scan *scan; /* see splits.h */
    sk_cte *cte;
    const sk_stored *stored;
    sk_numbers source_columns;
    uint32_t recursion;
    uint32_t round; /* recursive: 0, or the number of the round that its seed is; see recursion_rounds.c */
    bool undivided; /* scan: one task should read it, if one can */
    const char *text;
    double rows;      /* values: about how many */
    bool is_volatile; /* values */
    bool is_empty;    /* values: there are certainly none */
    bool per_row;
    bool derived; /* a rule made it as it should be, so other rules leave it alone */
    sk_phase phase;
    double most_rows; /* 0, or about how many the rule that made it knows it to yield at most */
    bool few_groups;  /* window: the rule that made it knows that it has hardly more than one partition */
    /* Aggregate, window: 0, or the size of a sample of its keys, and how many keys that showed there to be.
     */
    double sampled_rows;
    double sampled_keys;

    sk_expressions expressions;
    sk_sort_keys order;
    uint64_t limit; /* or SK_NO_LIMIT */
    uint64_t offset;
    const sk_expression *route; /* sort, window: NULL, or each row's partition of `ranges` */
    const sk_scheme *ranges;

    /* Aggregate: its keys (none, and no aggregates either, gives one row). Window: PARTITION BY of every
     * call. */
    sk_expressions groups;
    SK_LIST(sk_aggregate) aggregates;
    sk_number_sets grouping_sets; /* indexes of `groups`; empty for a plain GROUP BY */
    sk_number_sets groupings;     /* the arguments of each GROUPING(), likewise */

    sk_join_kind join;
    SK_LIST(sk_condition) conditions;
    const sk_expression *predicate; /* NULL, or what else a match must satisfy; reads both sides */
    bool asof;                      /* the one inequality among the conditions picks the nearest match */
    /*
     * Mark: null-safe conditions choose the candidates, and the others compare with those as ANY does. With
     * this flag the first is the only other one, and a NULL in any row of the right side counts, candidate or
     * not.
     */
    bool any_null_counts;
    bool is_filter;  /* a runtime filter, whose build side every task reads whole */
    bool has_filter; /* a runtime filter was made from this join */

    sk_numbers needed;    /* derived by sk_prune: the outputs that something above reads */
    sk_estimate estimate; /* derived by sk_estimate_node */

    /* What EXPLAIN ANALYZE has been told of a join, so that it hears only of changes. */
    struct {
        bool estimate;
        const char *strategy;
    } noted;
};

/* What the importer makes. A node has one parent, and each column id is defined by one node. */
typedef struct sk_logical {
    sk_node *root;          /* its outputs are the result's columns */
    SK_LIST(sk_cte *) ctes; /* each after those that its producer reads */
    sk_column_id next_column;
} sk_logical;

/* A node with up to two children, no limit, and the outputs of `first` if there is one. */
sk_node *sk_node_create(sk_arena *arena, sk_node_kind kind, sk_node *first, sk_node *second);
/* Sets a join's outputs from its kind and its children. `mark` is used by a mark join only. */
void sk_join_set_outputs(sk_arena *arena, sk_node *join, sk_column_id mark);
bool sk_aggregate_equal(const sk_aggregate *left, const sk_aggregate *right);
/* Whether its rows come in the order of its input's. */
bool sk_keeps_order(const sk_node *node);
const sk_expression *sk_output_reference(sk_arena *arena, const sk_node *node, size_t index);

#endif
