/* EXECUTE, which stands for the statement that it names. */
#ifndef SKEIN_STATEMENT_PREPARE_H
#define SKEIN_STATEMENT_PREPARE_H

#include "coordinator/statement/portal.h"

/* Before a portal is parsed: if its statement is or holds EXECUTE name(arguments), puts the prepared one in
 * that place. */
bool sk_expand_execute(sk_portal *portal, sk_error *error) SK_CHECKED;

#endif
