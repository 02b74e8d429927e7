#include "coordinator/roles/listed.h"

#include "coordinator/roles/acl.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

/* A verifier has a random salt, so it differs each time that a user is listed. */
static const char *digest_of(sk_arena *arena, const json_t *verifier) {
    const char *text = json_string_value(verifier) ?: "";
    return sk_arena_format(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(text, strlen(text)));
}

static void adopt(sk_arena *arena, sk_catalog_state *state, const char *name, const char *digest) {
    sk_role *role = sk_role_named(arena, state, name);
    if (role == NULL || role->id < SK_FIRST_ROLE)
        role = sk_role_create(arena, state, name);
    else if (role->listed != NULL && strcmp(role->listed, digest) == 0)
        return;
    role->administrator = role->login = true;
    role->listed = digest;
    role->verifier = NULL;
    role->valid_until = 0;
    sk_role_put(state, role);
}

/* A role that still owns something stays, without a password, so that its views go on working. */
static void disown(sk_arena *arena, sk_catalog_state *state, sk_role *role) {
    role->listed = role->verifier = NULL;
    if (sk_role_use(arena, state, role->id) != NULL)
        sk_role_put(state, role);
    else
        sk_role_remove(state, role);
}

void sk_adopt_listed_users(sk_catalog_state *state, json_t *listed) {
    sk_arena *arena = sk_arena_create();
    sk_roles roles = sk_all_roles(arena, state);
    SK_EACH (role, roles)
        if ((*role)->listed != NULL && json_object_get(listed, (*role)->name) == NULL)
            disown(arena, state, *role);
    const char *name;
    json_t *verifier;
    json_object_foreach (listed, name, verifier)
        adopt(arena, state, name, digest_of(arena, verifier));
    sk_arena_destroy(arena);
}

const char *sk_login_verifier(const sk_role *role, const json_t *listed) {
    if (role == NULL || (role->valid_until != 0 && role->valid_until < time(NULL)))
        return NULL;
    return role->verifier ?: json_string_value(json_object_get(listed, role->name));
}
