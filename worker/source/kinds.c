#include "worker/source/kind.h"

const sk_source_kind *const sk_source_kinds[] = {
    NULL,
};
