/*
 * UPDATE, DELETE and MERGE as queries. Files never change, so each statement takes three steps:
 *
 * 1. Its own SQL runs once, over SK_WORK_TARGET, and the rows that it changes are stored as SK_WORK_CHANGES:
 * for each, its file and position (NULL for a new row), an sk_action, and its new values.
 * 2. A summary of those says which files are affected, and how many rows.
 * 3. What is left of those files, SK_WORK_AFFECTED, is written again together with the new values.
 */
#ifndef SKEIN_COORDINATOR_WRITE_CHANGE_QUERY_H
#define SKEIN_COORDINATOR_WRITE_CHANGE_QUERY_H

#include "coordinator/write/sql.h"

/* Tables of the workspace. */
#define SK_WORK_TARGET "target"
#define SK_WORK_CHANGES "changes"
#define SK_WORK_AFFECTED "affected"

/* The columns of the changes. A DELETE's have no values. */
sk_design sk_changes_design(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *table);
/* `as_written` leaves out the columns that it only carries over, so that it names just what the statement
 * reads. */
const char *sk_changes_query(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *table,
                             bool as_written, sk_error *error);

/* The summary has one row for each file, and one with a NULL key for the new rows. */
enum {
    SK_SUMMARY_FILE_KEY,
    SK_SUMMARY_CHANGES,
    SK_SUMMARY_ROWS,     /* fewer than the changes, if a row is changed twice */
    SK_SUMMARY_NEW_ROWS, /* the changes that are not deletions */
};
extern const char sk_summary_query[];

typedef struct {
    bool survivors; /* SK_WORK_AFFECTED has files */
    bool new_rows;
    bool repeats; /* an UPDATE's row has several matches, of which any one counts */
} sk_rewrite_parts;

const char *sk_rewrite_query(sk_arena *arena, const sk_design *table, sk_rewrite_parts parts);

#endif
