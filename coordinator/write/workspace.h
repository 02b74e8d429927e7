/*
 * Tables that only the queries of one statement see. They are in a schema of their own, in a private
 * snapshot, and are never committed.
 */
#ifndef SKEIN_COORDINATOR_WRITE_WORKSPACE_H
#define SKEIN_COORDINATOR_WRITE_WORKSPACE_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/write/design.h"

#define SK_SCHEMA_WORK "skein_work"

/* With no files. With `identity`, SK_COLUMN_FILE and SK_COLUMN_ROW follow the design's columns. */
sk_table_version *sk_work_table(const sk_design *design, const char *name, bool identity);
/* The same with all of a table's files, at a cost that does not depend on how many there are. */
sk_table_version *sk_work_table_over(const sk_table_version *table, const char *name, bool identity);
void sk_work_table_add(sk_table_version *work, const sk_file *file);
/* A new reference to `parent` with these tables too, which it takes over. */
const sk_cluster *sk_work_snapshot(const sk_cluster *parent, sk_table_version *const *tables, size_t count);

/* Adds the files that sk_query_outcome.written tells of. */
bool sk_add_written_files(sk_transaction *transaction, sk_table_version *version, sk_texts written,
                          sk_error *error) SK_CHECKED;
/* Puts the next version of a table in the transaction: without the files `removed`, and with those `written`.
 */
bool sk_replace_files(sk_transaction *transaction, uint64_t table, sk_texts removed, sk_texts written,
                      sk_error *error) SK_CHECKED;

/* Of a written file. */
uint64_t sk_file_rows(const sk_file *file);

/* What its writer reported of it. */
typedef struct {
    const char *checksum; /* NULL for a file of the first release */
    int64_t bucket;       /* or -1 */
    uint32_t copies;      /* how many it is to have */
} sk_written_facts;

sk_written_facts sk_written_facts_of(sk_arena *arena, const sk_file *file);

#endif
