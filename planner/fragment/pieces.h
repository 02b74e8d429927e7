/* What a batch of pieces reads. The rest of this module is declared in skein/planner.h. */
#ifndef SKEIN_PLANNER_FRAGMENT_PIECES_H
#define SKEIN_PLANNER_FRAGMENT_PIECES_H

#include "planner/fragment/fragment.h"

sk_pieces sk_all_pieces(const sk_planned_task *task);
/* The splits that the pieces read of a scan leaf, as indexes of the scan's. */
sk_numbers sk_pieces_splits(sk_pieces pieces, const sk_physical *leaf, sk_arena *arena);

#endif
