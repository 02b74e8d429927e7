#include "coordinator/session/variables.h"

#include "coordinator/session/message.h"
#include "coordinator/session/zone.h"
#include "skein/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Checks a new value, and returns it as SHOW should give it; or NULL. */
typedef const char *(*checker)(sk_variables *variables, const char *value);

static const char *any_text(sk_variables *variables, const char *value) {
    (void)variables;
    return value;
}

static bool is_one_of(const char *value, const char *const *words) {
    while (*words != NULL && strcasecmp(*words, value) != 0) {
        words++;
    }
    return *words != NULL;
}

#define ONE_OF(value, ...) is_one_of(value, (const char *const[]){__VA_ARGS__, NULL})

static const char *on_or_off(sk_variables *variables, const char *value) {
    (void)variables;
    return ONE_OF(value, "on", "true", "yes", "1")    ? "on"
           : ONE_OF(value, "off", "false", "no", "0") ? "off"
                                                      : NULL;
}

/* SQL_ASCII asks for no conversion, and is what psql sends in the C locale. */
static const char *encoding(sk_variables *variables, const char *value) {
    (void)variables;
    return ONE_OF(value, "utf8", "utf-8", "'utf-8'", "unicode", "sql_ascii") ? "UTF8" : NULL;
}

static const char *date_style(sk_variables *variables, const char *value) {
    (void)variables;
    return strncasecmp(value, "iso", 3) == 0 ? "ISO, MDY" : NULL;
}

/* As in PostgreSQL, a bare number counts hours east, and is shown in POSIX's form, which counts west. */
static const char *time_zone(sk_variables *variables, const char *value) {
    static _Thread_local char shown[SK_VARIABLE_SIZE];
    char *end;
    double hours = strtod(value, &end);
    if (end != value && *end == '\0' && fabs(hours) < 24) {
        long minutes = labs(lround(hours * 60));
        char size[16];
        snprintf(size, sizeof size, minutes % 60 == 0 ? "%02d" : "%02d:%02d", (int)(minutes / 60),
                 (int)(minutes % 60));
        snprintf(shown, sizeof shown, hours < 0 ? "<-%s>+%s" : "<+%s>-%s", size, size);
        value = shown;
    }
    int east;
    char fixed[SK_ZONE_NAME_SIZE];
    const char *name = !sk_zone_parse_offset(value, &east) ? value : sk_zone_name(east, fixed) ? fixed : "";
    /* The engine would take any other text after UTC for an offset, with its own sign. */
    if (name[0] == '\0' || strlen(name) >= sizeof variables->settings.time_zone ||
        (strncasecmp(name, "UTC", 3) == 0 && name[3] != '\0')) {
        return NULL;
    }
    snprintf(variables->settings.time_zone, sizeof variables->settings.time_zone, "%s", name);
    return value;
}

static const char *statement_timeout(sk_variables *variables, const char *value) {
    uint64_t milliseconds;
    if (!sk_parse_duration(value, &milliseconds) || milliseconds > INT32_MAX) {
        return NULL;
    }
    variables->timeout_milliseconds = milliseconds;
    return value;
}

static const char *isolation(sk_variables *variables, const char *value) {
    (void)variables;
    return ONE_OF(value, "read committed", "read uncommitted", "repeatable read", "serializable") ? value
                                                                                                  : NULL;
}

static const char *dialect(sk_variables *variables, const char *value) {
    if (!ONE_OF(value, "duckdb", "postgres")) {
        return NULL;
    }
    variables->dialect_chosen = true;
    variables->postgres = ONE_OF(value, "postgres");
    return variables->postgres ? "postgres" : "duckdb";
}

static const char *copies(sk_variables *variables, const char *value) {
    (void)variables;
    return value[0] >= '1' && value[0] <= '9' && value[1] == '\0' ? value : NULL;
}

#define IGNORED "Accepted for drivers; has no effect."

/* Without a checker, a variable can only be set to the value that it has. */
static const struct {
    const char *name;
    const char *initial;
    checker check;
    bool reported;
    const char *description;
} VARIABLES[] = {
    {"application_name", "", any_text, true, "The client's name for itself."},
    {"bytea_output", "hex", NULL, false, "Always hex."},
    {"check_function_bodies", "on", on_or_off, false, IGNORED},
    {"client_encoding", "UTF8", encoding, true, "Always UTF8."},
    {"client_min_messages", "notice", any_text, false, IGNORED},
    {"DateStyle", "ISO, MDY", date_style, true, "Always ISO."},
    {"default_table_access_method", "heap", NULL, false, "A guide for tools; tables are files."},
    {"default_tablespace", "", NULL, false, "Always empty; there are no tablespaces."},
    {"default_transaction_isolation", "read committed", isolation, false,
     "The level that BEGIN starts with."},
    {"default_transaction_read_only", "off", on_or_off, true, "With on, writes are refused."},
    {"extra_float_digits", "1", any_text, false, IGNORED},
    {"idle_in_transaction_session_timeout", "0", any_text, false, IGNORED},
    {"in_hot_standby", "off", NULL, true, "Always off."},
    {"integer_datetimes", "on", NULL, true, "Always on."},
    {"IntervalStyle", "postgres", NULL, true, "Always postgres."},
    {"is_superuser", "off", NULL, true, "On for an administrator."},
    {"jit", "off", on_or_off, false, IGNORED},
    {"lock_timeout", "0", any_text, false, IGNORED},
    {"max_identifier_length", "255", NULL, false, "A guide for tools; longer names work."},
    {"max_index_keys", "32", NULL, false, "A guide for tools; there are no indexes."},
    {"password_encryption", "scram-sha-256", NULL, false, "Always scram-sha-256."},
    {"row_security", "on", on_or_off, false, IGNORED},
    {"search_path", "public", any_text, false, "The schemas in which a name without one is looked for."},
    {"server_encoding", "UTF8", NULL, true, "Always UTF8."},
    {"server_version", SK_SERVER_VERSION, NULL, true, "The PostgreSQL release whose protocol is spoken."},
    {"server_version_num", "150000", NULL, false, "The same, as a number."},
    {"skein.dialect", "duckdb", dialect, false,
     "Whose meaning SQL has where the two differ: duckdb or postgres."},
    {"skein.transactions", "on", on_or_off, false,
     "With off, each write takes effect at once, even inside BEGIN."},
    {"skein.write_copies", "2", copies, false,
     "How many copies a written file has, 1 to 9, if there are so many data folders."},
    {"standard_conforming_strings", "on", NULL, true, "Always on."},
    {"statement_timeout", "0", statement_timeout, false,
     "A time such as 500ms, 30s or 5min; 0 for no limit."},
    {"synchronize_seqscans", "off", on_or_off, false, IGNORED},
    {"TimeZone", "UTC", time_zone, true,
     "A name such as Europe/Paris, or an offset in whole hours such as -8."},
    {"transaction_isolation", "read committed", isolation, false,
     "Read committed, repeatable read or serializable."},
    {"transaction_read_only", "off", on_or_off, false, "With on, writes are refused."},
    {"transaction_timeout", "0", NULL, false, "Always 0; see statement_timeout."},
    {"xmloption", "content", any_text, false, IGNORED},
};
_Static_assert(SK_COUNT(VARIABLES) <= SK_VARIABLE_SLOTS, "sk_variables needs more slots");

static bool find(const char *name, size_t *index) {
    for (*index = 0; *index < SK_COUNT(VARIABLES); ++*index) {
        if (strcasecmp(VARIABLES[*index].name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void store(char slot[SK_VARIABLE_SIZE], const char *value) {
    size_t length = strnlen(value, SK_VARIABLE_SIZE - 1);
    while (length > 0 && (value[length] & 0xC0) == 0x80) {
        length--;
    }
    memcpy(slot, value, length);
    slot[length] = '\0';
}

sk_variables sk_variables_defaults(void) {
    sk_variables variables = {.settings = sk_settings_defaults()};
    for (size_t i = 0; i < SK_COUNT(VARIABLES); i++) {
        store(variables.values[i], VARIABLES[i].initial);
    }
    return variables;
}

static bool hint_if_unknown(const char *name, sk_error *error) {
    return sk_variable_spelling(name) == NULL &&
           sk_hint(error, "SHOW ALL lists the settings. The engine's own settings cannot be changed.");
}

void sk_variables_suggest_dialect(sk_variables *variables, bool postgres) {
    size_t i;
    if (!variables->dialect_chosen && find("skein.dialect", &i)) {
        variables->postgres = postgres;
        store(variables->values[i], postgres ? "postgres" : "duckdb");
    }
}

static bool has_value(const sk_variables *variables, const char *name, const char *value) {
    size_t i;
    return find(name, &i) && strcmp(variables->values[i], value) == 0;
}

/*
 * postgres_fdw sends PostgreSQL's own SQL, and trusts the rows that come back. It is known by its name or,
 * where it has been given another, by the settings that it makes when it connects.
 */
static bool is_postgres_fdw(const sk_variables *variables) {
    return has_value(variables, "application_name", "postgres_fdw") ||
           (has_value(variables, "search_path", "pg_catalog") &&
            has_value(variables, "extra_float_digits", "3"));
}

bool sk_variables_set(sk_variables *variables, const char *name, const char *value, sk_error *error) {
    size_t i;
    if (!find(name, &i)) {
        return sk_settings_set(&variables->settings, name, value, error) || hint_if_unknown(name, error);
    }
    if (VARIABLES[i].check == NULL) {
        return strcasecmp(value, VARIABLES[i].initial) == 0 ||
               sk_fail(error, "55P02", "parameter \"%s\" cannot be changed", VARIABLES[i].name);
    }
    const char *checked = VARIABLES[i].check(variables, value);
    if (checked == NULL) {
        sk_fail(error, SK_STATE_BAD_VALUE, "invalid value for parameter \"%s\": \"%s\"", VARIABLES[i].name,
                value);
        return sk_hint(error, "%s", VARIABLES[i].description);
    }
    store(variables->values[i], checked);
    if (is_postgres_fdw(variables)) {
        sk_variables_suggest_dialect(variables, true);
    }
    return true;
}

const char *sk_variables_show(const sk_variables *variables, sk_arena *arena, const char *name,
                              sk_error *error) {
    size_t i;
    if (find(name, &i)) {
        return sk_arena_text(arena, variables->values[i]);
    }
    sk_buffer value = {0};
    if (!sk_settings_show(&variables->settings, name, &value, error)) {
        hint_if_unknown(name, error);
        return NULL;
    }
    return sk_buffer_finish(&value, arena);
}

bool sk_variables_reset(sk_variables *variables, const sk_variables *defaults, const char *name,
                        sk_error *error) {
    sk_arena *arena = sk_arena_create();
    const char *value = sk_variables_show(defaults, arena, name, error);
    bool ok = value != NULL && sk_variables_set(variables, name, value, error);
    sk_arena_destroy(arena);
    return ok;
}

static const char *value_of(const sk_variables *variables, const char *name) {
    size_t i;
    return find(name, &i) ? variables->values[i] : "";
}

bool sk_variables_read_only(const sk_variables *variables, bool read_write) {
    return has_value(variables, "transaction_read_only", "on") ||
           (!read_write && has_value(variables, "default_transaction_read_only", "on"));
}

bool sk_variables_transactional(const sk_variables *variables) {
    return has_value(variables, "skein.transactions", "on");
}

void sk_variables_set_transactional(sk_variables *variables, bool on) {
    size_t i;
    if (find("skein.transactions", &i)) {
        store(variables->values[i], on ? "on" : "off");
    }
}

void sk_variables_set_role(sk_variables *variables, uint32_t role, bool administrator) {
    size_t i;
    variables->role = role;
    if (find("is_superuser", &i)) {
        store(variables->values[i], administrator ? "on" : "off");
    }
}

void sk_variables_keep_role(sk_variables *to, const sk_variables *from) {
    sk_variables_set_role(to, from->role, has_value(from, "is_superuser", "on"));
}

uint32_t sk_variables_write_copies(const sk_variables *variables) {
    return (uint32_t)(value_of(variables, "skein.write_copies")[0] - '0');
}

sk_isolation sk_variables_isolation(const sk_variables *variables) {
    const char *level = value_of(variables, "transaction_isolation");
    return ONE_OF(level, "serializable")      ? SK_SERIALIZABLE
           : ONE_OF(level, "repeatable read") ? SK_REPEATABLE_READ
                                              : SK_READ_COMMITTED;
}

void sk_variables_keep_modes(sk_variables *to, const sk_variables *from) {
    for (size_t i = 0; i < SK_COUNT(VARIABLES); i++) {
        if (ONE_OF(VARIABLES[i].name, "transaction_isolation", "transaction_read_only")) {
            store(to->values[i], from->values[i]);
        }
    }
}

bool sk_variables_client_cuts_text(const sk_variables *variables) {
    size_t i;
    return find("application_name", &i) && ONE_OF(variables->values[i], "psql", "postgres_fdw", "pg_dump");
}

const char *sk_variable_name(size_t index) {
    return index < SK_COUNT(VARIABLES) ? VARIABLES[index].name
                                       : sk_settings_name(index - SK_COUNT(VARIABLES));
}

const char *sk_variable_description(size_t index) {
    return index < SK_COUNT(VARIABLES) ? VARIABLES[index].description
                                       : sk_settings_description(index - SK_COUNT(VARIABLES));
}

const char *sk_variable_spelling(const char *name) {
    size_t i = 0;
    while (sk_variable_name(i) != NULL && strcasecmp(sk_variable_name(i), name) != 0) {
        i++;
    }
    return sk_variable_name(i);
}

void sk_variables_report(struct evbuffer *out, const sk_variables *variables, const sk_variables *reported) {
    for (size_t i = 0; i < SK_COUNT(VARIABLES); i++) {
        if (VARIABLES[i].reported &&
            (reported == NULL || strcmp(variables->values[i], reported->values[i]) != 0)) {
            sk_buffer body = {0};
            sk_add_string(&body, VARIABLES[i].name);
            sk_add_string(&body, variables->values[i]);
            sk_send(out, 'S', &body);
        }
    }
}
