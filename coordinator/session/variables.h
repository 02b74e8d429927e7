/* What SET, SHOW and RESET work on: the skein.* settings, and those of PostgreSQL's that drivers use. */
#ifndef SKEIN_SESSION_VARIABLES_H
#define SKEIN_SESSION_VARIABLES_H

#include "skein/settings.h"

struct evbuffer;

#define SK_SERVER_VERSION "15.0"

enum {
    SK_VARIABLE_SLOTS = 40,
    SK_VARIABLE_SIZE = 64
};

/* Copied by value, which is how a transaction undoes SET. */
typedef struct {
    sk_settings settings;
    uint64_t timeout_milliseconds; /* statement_timeout; 0 for none */
    bool postgres;                 /* skein.dialect */
    bool dialect_chosen;           /* by this session, rather than for it */
    uint32_t login_role;           /* see roles/role.h */
    uint32_t role;                 /* the same, until SET ROLE */
    char values[SK_VARIABLE_SLOTS][SK_VARIABLE_SIZE];
} sk_variables;

sk_variables sk_variables_defaults(void);
/* Sets skein.dialect for a session that does not choose one itself. */
void sk_variables_suggest_dialect(sk_variables *variables, bool postgres);
/* Checks all but whether a time zone exists, which only the engine knows. */
bool sk_variables_set(sk_variables *variables, const char *name, const char *value,
                      sk_error *error) SK_CHECKED;
bool sk_variables_reset(sk_variables *variables, const sk_variables *defaults, const char *name,
                        sk_error *error) SK_CHECKED;
/* Returns NULL for an unknown name. */
const char *sk_variables_show(const sk_variables *variables, sk_arena *arena, const char *name,
                              sk_error *error);
/* `read_write`: the transaction has said so, which overrides the default. */
bool sk_variables_read_only(const sk_variables *variables, bool read_write);
bool sk_variables_transactional(const sk_variables *variables);
void sk_variables_set_transactional(sk_variables *variables, bool on);
/* `administrator` is only shown, as is_superuser. */
void sk_variables_set_role(sk_variables *variables, uint32_t role, bool administrator);
void sk_variables_keep_role(sk_variables *to, const sk_variables *from);
uint32_t sk_variables_write_copies(const sk_variables *variables);

typedef enum {
    SK_READ_COMMITTED,
    SK_REPEATABLE_READ,
    SK_SERIALIZABLE,
} sk_isolation;

sk_isolation sk_variables_isolation(const sk_variables *variables);
/* Gives `to` the modes of the transaction that `from` is in. */
void sk_variables_keep_modes(sk_variables *to, const sk_variables *from);
/* Whether the client has named itself as a program that takes a zero byte for the end of a text value. */
bool sk_variables_client_cuts_text(const sk_variables *variables);

/* For listing them all: these return NULL past the last. */
const char *sk_variable_name(size_t index);
const char *sk_variable_description(size_t index);
/* The name as SHOW spells it, or NULL. */
const char *sk_variable_spelling(const char *name);

/* Sends ParameterStatus for what clients track and differs from `reported`; for all of it, if that is NULL.
 */
void sk_variables_report(struct evbuffer *out, const sk_variables *variables, const sk_variables *reported);

#endif
