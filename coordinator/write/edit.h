/* One statement's access to the catalog, inside a transaction: finding what it names, and saying what it
 * skipped. */
#ifndef SKEIN_COORDINATOR_WRITE_EDIT_H
#define SKEIN_COORDINATOR_WRITE_EDIT_H

#include "coordinator/catalog/snapshot.h"
#include "coordinator/write/design.h"
#include "coordinator/write/syntax.h"
#include "skein/names.h"

/* The values of sk_catalog_object.kind. A schema's object has no schema itself. */
#define SK_OBJECT_SCHEMA "schema"
#define SK_OBJECT_INDEX "index"

typedef struct {
    sk_arena *arena;
    sk_catalog_state *state;   /* the transaction's */
    const sk_cluster *cluster; /* that state, as the statement found it */
    sk_name_scope scope;
    sk_texts notices;
    bool keeps_lengths; /* of varchar(n) and char(n), as the postgres dialect does */
} sk_edit;

/* What a name stands for. With none of the three set, it is free. */
typedef struct {
    const char *schema; /* NULL if the name has none, and is in no schema of the search path */
    const char *name;
    const sk_table_version *table; /* a written one; like `object`, it lives until the state next changes */
    const sk_catalog_object *object;
    bool foreign; /* a table that Skein did not write */
} sk_entry;

bool sk_entry_exists(const sk_entry *entry);
/* What is at exactly this place. Tables and views share their names; macros and indexes have their own. */
sk_entry sk_entry_at(const sk_edit *edit, sk_subject subject, const char *schema, const char *name);
/* Follows the search path. */
bool sk_find_entry(const sk_edit *edit, sk_subject subject, sk_qualified_name name, sk_entry *entry,
                   sk_error *error) SK_CHECKED;
/* Fails unless the entry exists, is of that kind, and may be changed. */
bool sk_check_entry(const sk_entry *entry, sk_subject subject, sk_error *error) SK_CHECKED;
/* Both of those, for a written table. */
const sk_table_version *sk_find_written_table(const sk_edit *edit, sk_qualified_name name, sk_error *error);
/*
 * The place for what a CREATE makes, with what it is to replace, if anything. If IF NOT EXISTS applies, this
 * adds a notice and sets `needless`.
 */
bool sk_place_entry(sk_edit *edit, const sk_write_syntax *syntax, sk_entry *entry, bool *needless,
                    sk_error *error) SK_CHECKED;

bool sk_schema_exists(const sk_edit *edit, const char *schema);
/* Gives the schema's name as it was created. Fails unless it exists and can hold what statements make. */
const char *sk_writable_schema(const sk_edit *edit, const char *schema, sk_error *error);
const char *sk_subject_word(sk_subject subject);
void sk_edit_notice(sk_edit *edit, const char *format, ...) SK_PRINTF(2, 3);

#endif
