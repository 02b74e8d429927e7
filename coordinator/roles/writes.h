/* What a statement that changes tables or the catalog needs, and who then owns what it made. */
#ifndef SKEIN_ROLES_WRITES_H
#define SKEIN_ROLES_WRITES_H

#include "coordinator/roles/rights.h"
#include "coordinator/write/edit.h"

/* Of an entry that exists. An index counts as its table. */
sk_securable sk_securable_of_entry(const sk_edit *edit, const sk_entry *entry);

/* Where a CREATE would put what it makes; or NULL. */
const char *sk_schema_for_new(const sk_edit *edit, const sk_write_syntax *syntax, sk_error *error);

/*
 * Before the statement runs. What its queries read is checked when they are bound. A name that does not exist
 * is left for the statement to refuse, unless it is `remote`: another catalog might know it.
 */
bool sk_authorize_write(const sk_edit *edit, const sk_rights *rights, const sk_write_syntax *syntax,
                        bool remote, sk_error *error) SK_CHECKED;

#endif
