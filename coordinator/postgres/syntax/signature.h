/*
 * Rules that are rows of a table. The first row whose names and arguments fit a call replaces it with its
 * template.
 *
 * `arguments` has a word for each argument: a type, such as integer, number or timestamp, or several with |
 * between them. An untyped constant fits any type and is cast to the first; but an operator's is text, or of
 * the other operand's type. The words to_text, to_output and to_json take anything and convert it; `untyped`
 * takes only an untyped constant, and `path` a text[]. A last word that ends in ... takes all the rest, as
 * one list.
 */
#ifndef SKEIN_SYNTAX_SIGNATURE_H
#define SKEIN_SYNTAX_SIGNATURE_H

#include "coordinator/postgres/syntax/rewriter.h"

/* Returns whether one of them applied. */
bool sk_apply_signatures(sk_rewriter *rewriter, const sk_signature *signatures, sk_ast *call);
/* Replaces a call with the elements of a list, as rows. See sk_signature.set. */
bool sk_rewrite_as_set(sk_rewriter *rewriter, sk_ast *call, sk_ast *list, const char *columns);
/* Whether a call may be to one of PostgreSQL's own functions, rather than to a method or another schema's. */
bool sk_is_plain_call(const sk_ast *call);

#endif
