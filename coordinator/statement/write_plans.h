/* The kinds of write statement. Each plan is defined in the file of its name, and write.c picks from them. */
#ifndef SKEIN_STATEMENT_WRITE_PLANS_H
#define SKEIN_STATEMENT_WRITE_PLANS_H

#include "coordinator/statement/write_run.h"

extern const sk_write_plan sk_insert_plan;
extern const sk_write_plan sk_modify_plan; /* UPDATE, DELETE and MERGE */
extern const sk_write_plan sk_load_plan;   /* COPY FROM STDIN */
extern const sk_write_plan sk_export_plan;
extern const sk_write_plan sk_create_table_plan;
extern const sk_write_plan sk_alter_plan;
extern const sk_write_plan sk_define_plan;  /* CREATE VIEW and CREATE MACRO */
extern const sk_write_plan sk_catalog_plan; /* those that need no query */
extern const sk_write_plan sk_vacuum_plan;
extern const sk_write_plan sk_analyze_plan;
extern const sk_write_plan sk_rebalance_plan;
extern const sk_write_plan sk_access_plan; /* roles, owners and privileges */

/* The steps of ANALYZE, which do nothing for a VACUUM without it. */
sk_write_step sk_list_analyzed;
sk_write_step sk_analyze_tables;

/* Steps of INSERT and CREATE TABLE that do not depend on where the table is. */
sk_write_step sk_bind_inserted_rows;
sk_write_step sk_arrange_inserted_rows;
sk_write_step sk_bind_new_columns;

/* The plan for a statement on a table of the Iceberg REST catalog; NULL for any other statement. */
const sk_write_plan *sk_iceberg_plan(const sk_write_run *run);

#endif
