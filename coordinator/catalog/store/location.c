#include "coordinator/catalog/store/location.h"

#include "coordinator/catalog/store/postgres.h"
#include "coordinator/catalog/store/sqlite.h"
#include "skein/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define STORE_FILE "catalog/catalog.db"
#define LOG_FILE "query_log/log.db"

bool sk_state_is_in_postgres(const char *state) {
    return state && (strncmp(state, "postgresql://", strlen("postgresql://")) == 0 ||
                     strncmp(state, "postgres://", strlen("postgres://")) == 0);
}

bool sk_state_has_store(const char *state) {
    char *path = sk_format("%s/" STORE_FILE, state);
    bool exists = sk_state_is_in_postgres(state) || sk_file_exists(path);
    free(path);
    return exists;
}

sk_state_store *sk_state_open_store(const char *state, sk_error *error) {
    if (sk_state_is_in_postgres(state))
        return sk_postgres_store_open(state, error);
    char *path = sk_format("%s/" STORE_FILE, state);
    sk_state_store *store = sk_sqlite_store_open(path, error);
    free(path);
    if (!store || sk_file_sync(state, error))
        return store;
    store->close(store);
    return NULL;
}

sk_state_store *sk_state_open_log(const char *state, sk_error *error) {
    if (sk_state_is_in_postgres(state))
        return sk_postgres_log_open(state, error);
    char *path = state ? sk_format("%s/" LOG_FILE, state) : NULL;
    sk_state_store *store = sk_sqlite_store_open(path, error);
    free(path);
    return store;
}

/* The lock lasts as long as the descriptor, so a crash never leaves it behind. */
bool sk_state_lock_folder(const char *folder, int *descriptor, sk_error *error) {
    *descriptor = -1;
    if (!sk_folder_create(folder, 0700, error))
        return false;
    char *path = sk_format("%s/lock", folder);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool locked = *descriptor >= 0 && flock(*descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK)
        sk_fail(error, SK_STATE_RESOURCES, "the state folder %s is in use by another coordinator", folder);
    else if (!locked)
        sk_fail_system(error, "cannot lock %s", path);
    free(path);
    return locked;
}
