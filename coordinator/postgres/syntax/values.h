/* The constants and the types of a parse tree, as SQL. Each returns false for one that it does not know. */
#ifndef SKEIN_SYNTAX_VALUES_H
#define SKEIN_SYNTAX_VALUES_H

#include "coordinator/postgres/syntax/tree.h"

/* Read again, the text has the same type as well as the same value. */
bool sk_ast_add_value(sk_buffer *out, const sk_ast *value);
bool sk_ast_add_type(sk_buffer *out, const sk_ast *type);

#endif
