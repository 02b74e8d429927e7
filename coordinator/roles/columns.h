/*
 * Column privileges, on DuckDB's parse tree. This does not resolve names as the binder would. It refuses
 * whatever could mean a column that is withheld, so it errs only towards refusing.
 */
#ifndef SKEIN_ROLES_COLUMNS_H
#define SKEIN_ROLES_COLUMNS_H

#include "coordinator/roles/acl.h"

#include <jansson.h>

/* A relation in a FROM clause, of which the reader may select only some columns. */
typedef struct sk_restriction {
    const struct sk_restriction *next; /* the one before it in that clause, or in an enclosing query's */
    const json_t *select;              /* whose clause that is */
    sk_securable on;
    const char *alias;
    sk_texts withheld;
} sk_restriction;

/*
 * Looks at one node, and not at its children. Gives the relation of which it may read a withheld column, or
 * NULL. `select` is the innermost SELECT around it that has a FROM clause.
 */
const sk_restriction *sk_restriction_broken_by(const sk_restriction *restrictions, const json_t *select,
                                               const json_t *node);
/* ORDER BY ALL is a star to the parser, but means only what is selected. */
bool sk_is_order_by_all(const json_t *node);

/* A member that is text, or else the empty string. */
const char *sk_tree_text(const json_t *node, const char *field);

#endif
