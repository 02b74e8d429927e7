/* RENAME TO and SET SCHEMA. As in PostgreSQL, the views, macros and indexes that name a relation follow it.
 */
#ifndef SKEIN_COORDINATOR_WRITE_RENAME_H
#define SKEIN_COORDINATOR_WRITE_RENAME_H

#include "coordinator/write/edit.h"

bool sk_rename(sk_edit *edit, const sk_entry *entry, const sk_alteration *alteration,
               sk_error *error) SK_CHECKED;

#endif
