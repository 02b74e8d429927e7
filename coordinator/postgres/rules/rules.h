/* The dialect's rules. Each is defined in the file of its name, and order.c says in which order they apply.
 */
#ifndef SKEIN_RULES_RULES_H
#define SKEIN_RULES_RULES_H

#include "coordinator/postgres/syntax/conversion.h"
#include "coordinator/postgres/syntax/signature.h"
#include "coordinator/postgres/syntax/typing.h"

#define SK_DIALECT_RULE(name) extern const sk_dialect_rule sk_##name##_dialect_rule

SK_DIALECT_RULE(aggregates);
SK_DIALECT_RULE(arithmetic);
SK_DIALECT_RULE(arrays);
SK_DIALECT_RULE(casts);
SK_DIALECT_RULE(catalog);
SK_DIALECT_RULE(column_names);
SK_DIALECT_RULE(common_type);
SK_DIALECT_RULE(comparisons);
SK_DIALECT_RULE(dates);
SK_DIALECT_RULE(formatting);
SK_DIALECT_RULE(json);
SK_DIALECT_RULE(literals);
SK_DIALECT_RULE(matching);
SK_DIALECT_RULE(mathematics);
SK_DIALECT_RULE(null_order);
SK_DIALECT_RULE(parameters);
SK_DIALECT_RULE(session);
SK_DIALECT_RULE(sets);
SK_DIALECT_RULE(strings);
SK_DIALECT_RULE(system_rows);
SK_DIALECT_RULE(views);

#endif
