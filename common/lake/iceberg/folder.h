/* An Iceberg table that is known only by its folder, with no catalog to say which metadata file is current.
 */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_FOLDER_H
#define SKEIN_COMMON_LAKE_ICEBERG_FOLDER_H

#include "common/lake/model/snapshot.h"

/* Takes the metadata file with the highest number, and fails if that leaves a doubt. */
bool sk_iceberg_open_folder(sk_lake_snapshot *snapshot, sk_lake_at at, sk_error *error) SK_CHECKED;

#endif
