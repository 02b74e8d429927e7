/* Resource groups, as the catalog keeps them, and which of them a role's statements run in. */
#ifndef SKEIN_ROLES_RESOURCE_GROUP_H
#define SKEIN_ROLES_RESOURCE_GROUP_H

#include "coordinator/roles/role.h"

/* The value of sk_catalog_object.kind. Its properties are JSON of version 1. */
#define SK_OBJECT_RESOURCE_GROUP "resource group"
/* It always exists, and is an object only once it has been altered. */
#define SK_DEFAULT_RESOURCE_GROUP "default"

enum {
    SK_NO_LIMIT = -1
};

/* Each number but the weight may be SK_NO_LIMIT. */
typedef struct {
    char name[SK_LONGEST_ROLE_NAME + 1];
    int64_t weight;
    int64_t max_running;
    int64_t max_queued;
    int64_t timeout_milliseconds;
} sk_resource_group;
typedef SK_LIST(sk_resource_group) sk_resource_groups;

/* Of weight 1, and with no limits. The name must fit. */
sk_resource_group sk_resource_group_new(const char *name);
/* Fails with 42704, and leaves `group` alone, if there is none of that name. */
bool sk_resource_group_find(const sk_catalog_state *state, const char *name, sk_resource_group *group,
                            sk_error *error);
sk_resource_groups sk_all_resource_groups(sk_arena *arena, const sk_catalog_state *state);
/* The role's own group; or else that of the nearest role it is a member of; or else the default one. */
sk_resource_group sk_resource_group_of(const sk_catalog_state *state, uint32_t role);
/* The names of the roles for which it has been set. */
sk_texts sk_resource_group_roles(sk_arena *arena, sk_roles all, const char *name);

void sk_resource_group_put(sk_catalog_state *state, const sk_resource_group *group);
void sk_resource_group_remove(sk_catalog_state *state, const char *name);

#endif
