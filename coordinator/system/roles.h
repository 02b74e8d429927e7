/* Roles and their privileges, in pg_catalog and information_schema. */
#ifndef SKEIN_SYSTEM_ROLES_H
#define SKEIN_SYSTEM_ROLES_H

#include "coordinator/system/base.h"

extern const sk_base_table sk_role_base_tables[];

#endif
