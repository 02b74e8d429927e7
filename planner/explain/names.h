/* Readable names for columns, which inside a plan are only numbers. */
#ifndef SKEIN_PLANNER_EXPLAIN_NAMES_H
#define SKEIN_PLANNER_EXPLAIN_NAMES_H

#include "planner/logical/node.h"

/* Names an expression over an operation's outputs after the table column or the function that it comes
 * from. */
const char *sk_name_expression(sk_arena *arena, const sk_node *node, const sk_expression *expression);

#endif
