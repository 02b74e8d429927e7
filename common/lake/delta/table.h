/* A version of a Delta table. */
#ifndef SKEIN_COMMON_LAKE_DELTA_TABLE_H
#define SKEIN_COMMON_LAKE_DELTA_TABLE_H

#include "common/lake/model/snapshot.h"

bool sk_delta_open(sk_lake_snapshot *snapshot, sk_lake_at at, sk_error *error) SK_CHECKED;

#endif
