#include "worker/source/site/kind.h"

#include "worker/source/copy/copy.h"
#include "worker/source/lake/source.h"
#include "worker/source/postgres/postgres.h"

const sk_source_kind *const sk_source_kinds[] = {
    &sk_postgres_source,
    &sk_lake_source,
    &sk_copy_kind,
    NULL,
};
