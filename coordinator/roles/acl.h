/* Access control lists: who owns a thing, and who has been granted what on it. */
#ifndef SKEIN_ROLES_ACL_H
#define SKEIN_ROLES_ACL_H

#include "coordinator/catalog/snapshot.h"
#include "coordinator/roles/role.h"

/* The sk_catalog_object.kind of a list, which is JSON of version 1. */
#define SK_OBJECT_ACL "acl"

/* A set of these. Their order is that of PostgreSQL's letters. */
typedef uint32_t sk_privileges;
enum {
    SK_MAY_INSERT = 1 << 0,
    SK_MAY_SELECT = 1 << 1,
    SK_MAY_UPDATE = 1 << 2,
    SK_MAY_DELETE = 1 << 3,
    SK_MAY_TRUNCATE = 1 << 4,
    SK_MAY_REFERENCE = 1 << 5,
    SK_MAY_TRIGGER = 1 << 6,
    SK_MAY_EXECUTE = 1 << 7,
    SK_MAY_USE = 1 << 8,
    SK_MAY_CREATE = 1 << 9,
    SK_MAY_CREATE_TEMPORARY = 1 << 10,
    SK_MAY_CONNECT = 1 << 11,
    SK_COLUMN_PRIVILEGES = SK_MAY_INSERT | SK_MAY_SELECT | SK_MAY_UPDATE | SK_MAY_REFERENCE,
};

/* By its word in GRANT; 0 if there is none. */
sk_privileges sk_privilege_named(const char *word);
/* The word for the first of them. */
const char *sk_privilege_word(sk_privileges privileges);

/*
 * A list goes by the name of its subject, since a table of files comes and goes with them. The kinds have
 * names of their own, so nobody gains such a table by having made a view of its name beforehand.
 */
typedef enum {
    SK_ON_TABLE,
    SK_ON_EXTERNAL_TABLE, /* one that Skein did not write */
    SK_ON_VIEW,
    SK_ON_MACRO,
    SK_ON_SCHEMA,
    SK_ON_DATABASE,
    /* Default privileges; see sk_defaults_of. */
    SK_ON_NEW_TABLES,
    SK_ON_NEW_MACROS,
    SK_ON_NEW_SCHEMAS,
} sk_securable_kind;

typedef struct {
    sk_securable_kind kind;
    const char *schema; /* empty if it is in none */
    const char *name;
} sk_securable;

sk_securable sk_securable_in(sk_securable_kind kind, const char *schema, const char *name);
sk_securable sk_securable_schema(const char *schema);
sk_securable sk_securable_table(const sk_table *table);
/* For what a role creates in a schema; or, with NULL, anywhere. */
sk_securable sk_defaults_of(sk_arena *arena, sk_securable_kind kind, uint32_t role, const char *schema);
#define SK_THE_DATABASE ((sk_securable){SK_ON_DATABASE, "", ""})

/* Such as "table". */
const char *sk_securable_word(sk_securable_kind kind);
sk_privileges sk_securable_privileges(sk_securable_kind kind);

typedef struct {
    uint32_t grantee;
    uint32_t grantor;
    const char *column; /* NULL for the whole */
    sk_privileges privileges;
    sk_privileges options; /* those of them that the grantee may pass on */
} sk_acl_item;
typedef SK_LIST(sk_acl_item) sk_acl_items;

typedef struct {
    sk_securable on;
    uint32_t owner;
    uint32_t identity; /* tells it from the list of an earlier subject of its name */
    bool granted;      /* GRANT or REVOKE has been used on the whole, so pg_catalog shows the list */
    sk_acl_items grants;
} sk_acl;
typedef SK_LIST(sk_acl) sk_acls;

/* The list that a new one begins with, before default privileges. */
sk_acl sk_acl_initial(sk_arena *arena, sk_securable on, uint32_t owner);
/* A copy in the arena. What has no stored list belongs to SK_ROLE_DATABASE_OWNER. */
sk_acl sk_acl_of(sk_arena *arena, const sk_catalog_state *state, sk_securable on);
sk_acl sk_acl_parse(sk_arena *arena, const sk_catalog_object *object);
sk_acls sk_stored_acls(sk_arena *arena, const sk_catalog_state *state);
bool sk_acl_is_stored(const sk_catalog_state *state, sk_securable on);
void sk_acl_put(sk_catalog_state *state, const sk_acl *acl);
void sk_acl_remove(sk_catalog_state *state, sk_securable on);

/* NULL, or words for something that the role owns or has privileges on. */
const char *sk_role_use(sk_arena *arena, const sk_catalog_state *state, uint32_t role);

bool sk_same_column(const char *a, const char *b);
/* Merges it with any grant of the same grantee, grantor and column. */
void sk_acl_add(sk_arena *arena, sk_acl *acl, sk_acl_item grant);
/* The old owner's privileges and grants become the new one's. */
void sk_acl_set_owner(sk_arena *arena, sk_acl *acl, uint32_t owner);
/* As PostgreSQL's aclitem has them, such as ar*w. */
const char *sk_grant_letters(sk_arena *arena, const sk_acl_item *grant);

#endif
