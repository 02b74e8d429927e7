/* DEALLOCATE. */
#include "coordinator/statement/kinds.h"

#include "coordinator/statement/prepared.h"

static sk_progress run_deallocate(sk_portal *portal, sk_error *error) {
    const char *name = portal->command.name;
    return sk_done_if(sk_prepared_close(portal->session, name) || name == NULL ||
                      sk_fail(error, "26000", "prepared statement \"%s\" does not exist", name));
}

const sk_syntax sk_prepare_syntax[] = {
    {"deallocate prepare", "DEALLOCATE", sk_parse_name_or_all, run_deallocate},
    {"deallocate", "DEALLOCATE", sk_parse_name_or_all, run_deallocate},
    {0},
};
