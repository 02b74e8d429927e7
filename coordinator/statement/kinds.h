/* The kinds of statement. Each list is defined in the file of its name, and execute.c picks from them. */
#ifndef SKEIN_STATEMENT_KINDS_H
#define SKEIN_STATEMENT_KINDS_H

#include "coordinator/statement/grammar.h"
#include "coordinator/statement/portal.h"

extern const sk_syntax sk_copy_syntax[];
extern const sk_syntax sk_cursor_syntax[];
extern const sk_syntax sk_explain_syntax[];
extern const sk_syntax sk_prepare_syntax[];
extern const sk_syntax sk_set_role_syntax[];
extern const sk_syntax sk_set_syntax[];
extern const sk_syntax sk_transaction_syntax[];
extern const sk_syntax sk_worker_syntax[];

#endif
