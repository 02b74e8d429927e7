/* How each aggregate function is computed in two halves. */
#ifndef SKEIN_PLANNER_DISTRIBUTE_HALVES_H
#define SKEIN_PLANNER_DISTRIBUTE_HALVES_H

#include "planner/logical/tree.h"

/* The two aggregates, while they are being built. Their keys come first, so their other outputs wait here. */
typedef struct {
    sk_planner *planner;
    sk_node *partial;
    sk_node *final;
    sk_attributes partial_states;
    sk_attributes final_states;
    const sk_expression *merged_rows; /* NULL, or which rows of the partial half a plain merge takes */
} sk_halves;

/* Adds a call to one half, unless it has it, and returns a reference to its value. */
const sk_expression *sk_halves_add(sk_halves *state, sk_node *half, sk_aggregate call, const char *type);
/* The call's value over the outputs of the final half, or NULL if it has no halves. */
const sk_expression *sk_halves_split(sk_halves *state, const sk_aggregate *original, const char *type);

#endif
