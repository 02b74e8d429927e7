/* Keeps the access control lists in step with the tables, views, macros and schemas that statements change.
 */
#ifndef SKEIN_ROLES_OWNERSHIP_H
#define SKEIN_ROLES_OWNERSHIP_H

#include "coordinator/roles/writes.h"

/* After the statement has run as `role`. With `remote`, its table is another catalog's. */
void sk_record_write(sk_edit *edit, uint32_t role, const sk_write_syntax *syntax, bool remote);
/* Gives a new thing its owner, and that role's default privileges. */
void sk_record_creation(sk_edit *edit, sk_securable on, uint32_t owner);
/* Removes the lists of all that has gone since the statement began. */
void sk_record_drops(sk_edit *edit);

#endif
