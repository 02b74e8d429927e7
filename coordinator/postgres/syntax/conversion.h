/* Expressions that convert a value of any type as PostgreSQL does. Each may return the value itself. */
#ifndef SKEIN_SYNTAX_CONVERSION_H
#define SKEIN_SYNTAX_CONVERSION_H

#include "coordinator/postgres/syntax/template.h"

/* As a cast to text gives it; and as a client would be sent it, which differs in that true is t. */
sk_ast *sk_to_text(sk_rewriter *rewriter, sk_ast *value);
sk_ast *sk_to_output(sk_rewriter *rewriter, sk_ast *value);
/* As to_json gives it, but typed as text. */
sk_ast *sk_to_json(sk_rewriter *rewriter, sk_ast *value);
/* The same for each element of a list whose elements are like `model`. */
sk_ast *sk_elements_to_json(sk_rewriter *rewriter, sk_ast *list, sk_ast *model);
/* A list of the texts that a client would be sent for the elements of a list. */
sk_ast *sk_elements_to_output(sk_rewriter *rewriter, sk_ast *list);
/* The decimal or the wide integer that holds an integer's or a numeric's value. */
sk_ast *sk_to_exact(sk_rewriter *rewriter, sk_ast *value);
/* A string constant such as '{1,2}' as a list of the given type, with more dimensions if the text has them.
 */
sk_ast *sk_to_array(sk_rewriter *rewriter, sk_ast *value, const char *type);
bool sk_is_array_literal(const sk_ast *value);
/* Whether the query spelt it as a jsonb. The engine has one type for that and json. */
bool sk_is_jsonb(const sk_ast *value);

#endif
