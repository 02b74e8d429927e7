/* Takes literals out of a statement's text, where binding them one by one would cost more than running it. */
#ifndef SKEIN_PLANNER_BIND_LIFT_H
#define SKEIN_PLANNER_BIND_LIFT_H

#include "planner/import/lifted.h"

typedef struct {
    const char *sql;
    sk_lifts lifts; /* none if the text has nothing to lift */
} sk_lifted;

/*
 * Of a long statement, its long IN lists and VALUES. Of a short one, the operands of its comparisons, so that
 * all executions of a prepared lookup have one text. Whether either was right shows only in the plan.
 */
sk_lifted sk_lift_literals(sk_arena *arena, const char *sql);

#endif
