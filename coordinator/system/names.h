/* The text of regclass and its kin: an object's name as SQL would write it. */
#ifndef SKEIN_SYSTEM_NAMES_H
#define SKEIN_SYSTEM_NAMES_H

#include "coordinator/system/state.h"

typedef struct {
    const char *type;
    const char *noun;
    const char *missing_state; /* the SQLSTATE for a name that nothing has */
    uint32_t (*find)(sk_system_state *state, sk_arena *arena, const char *text); /* or 0 */
    const char *(*print)(sk_system_state *state, sk_arena *arena, uint32_t oid); /* or NULL */
} sk_reg_type;

/* Ends with a NULL type. */
extern const sk_reg_type sk_reg_types[];

/* In quotes, if PostgreSQL would need them. */
const char *sk_quote_name(sk_arena *arena, const char *name);

#endif
