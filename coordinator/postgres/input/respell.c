#include "coordinator/postgres/input/input.h"

#include "skein/rows.h"

const char *sk_input_respell(sk_arena *arena, uint32_t oid, const char *text) {
    const sk_wire_type *type = sk_wire_type_find(oid);
    return type == NULL || type->oid != oid ? NULL
           : type->category == 'B'          ? sk_input_boolean(text)
           : type->category == 'T'          ? sk_input_interval(arena, text)
           : type->category == 'D'          ? sk_input_moment(arena, oid, text)
                                            : NULL;
}
