/* The parts of the grammar of access.h. Each sk_access_parser reads what follows the words that chose it. */
#ifndef SKEIN_STATEMENT_ACCESS_GRAMMAR_H
#define SKEIN_STATEMENT_ACCESS_GRAMMAR_H

#include "coordinator/roles/change.h"
#include "coordinator/statement/grammar.h"

/* It sets the change's `apply`, and may change the command's tag. */
typedef bool sk_access_parser(sk_parser *parser, sk_access_change *change);

/* ---- role.c ---- */

bool sk_parse_role(sk_parser *parser, sk_role_specs *roles) SK_CHECKED;
bool sk_parse_roles(sk_parser *parser, sk_role_specs *roles) SK_CHECKED;
sk_access_parser sk_parse_create_role;
sk_access_parser sk_parse_create_user;
sk_access_parser sk_parse_alter_role;
sk_access_parser sk_parse_alter_group;
sk_access_parser sk_parse_drop_role;

/* ---- resource_group.c ---- */

sk_access_parser sk_parse_create_resource_group;
sk_access_parser sk_parse_alter_resource_group;
sk_access_parser sk_parse_drop_resource_group;

/* ---- grant.c ---- */

sk_access_parser sk_parse_grant; /* or REVOKE, if the change says so */
sk_access_parser sk_parse_default_privileges;
sk_access_parser sk_parse_owner;
sk_access_parser sk_parse_authorization;
sk_access_parser sk_parse_reassign_owned;
sk_access_parser sk_parse_drop_owned;

#endif
