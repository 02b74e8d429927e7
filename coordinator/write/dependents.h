/*
 * What depends on what, and dropping. Without CASCADE, a view or a macro outlives what it reads, and then
 * reads whatever is next given that name.
 */
#ifndef SKEIN_COORDINATOR_WRITE_DEPENDENTS_H
#define SKEIN_COORDINATOR_WRITE_DEPENDENTS_H

#include "coordinator/write/edit.h"

typedef SK_LIST(const sk_catalog_object *) sk_objects;

/* Those whose `reads` have this name. Each lives until it is removed or replaced. */
sk_objects sk_dependents(const sk_edit *edit, const char *schema, const char *name);
bool sk_reads_itself(const sk_edit *edit, const sk_catalog_object *object);

void sk_remove_object(sk_edit *edit, const sk_catalog_object *object);
/* With its indexes. */
void sk_remove_table(sk_edit *edit, const sk_table_version *table);
bool sk_drop(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) SK_CHECKED;
/* Drops all that one session has made temporary; with a NULL schema, all that any has. */
void sk_drop_temporary(sk_catalog_state *state, const char *schema);

#endif
