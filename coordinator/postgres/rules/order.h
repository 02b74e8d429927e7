/* All of the dialect's rules, in the order in which a node meets them. */
#ifndef SKEIN_RULES_ORDER_H
#define SKEIN_RULES_ORDER_H

#include "coordinator/postgres/syntax/rewriter.h"

/* Ends with NULL. */
extern const sk_dialect_rule *const sk_dialect_rules[];

#endif
