#include "coordinator/catalog/store/users.h"

#include "coordinator/catalog/store/postgres.h"
#include "skein/file.h"
#include "skein/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FILE_VERSION = 1
};

static char *path_in(const char *folder) {
    return sk_format("%s/users.json", folder);
}

bool sk_user_file_may_have_users(sk_user_file file) {
    if (!file.folder)
        return file.store && sk_postgres_store_has_users(file.store);
    char *path = path_in(file.folder);
    bool may_exist = access(path, F_OK) == 0 || errno != ENOENT;
    free(path);
    return may_exist;
}

static bool add_row(void *users, sk_state_row row, sk_error *error) {
    return json_object_set_new(users, row.key, json_string(row.value)) == 0 ||
           sk_fail(error, SK_STATE_CORRUPT, "a user's name is not UTF-8");
}

static json_t *read_file(const char *folder, sk_error *error) {
    char *path = path_in(folder);
    json_error_t problem;
    json_t *file = json_load_file(path, 0, &problem);
    json_t *users = json_object_get(file, "users");
    if (!file) {
        sk_fail(error, SK_STATE_CORRUPT, "cannot read %s: %s", path, problem.text);
    } else if (sk_member_count(file, "version") != FILE_VERSION || !json_is_object(users)) {
        sk_fail(error, SK_STATE_CORRUPT, "%s is not a users file of version %d", path, FILE_VERSION);
        users = NULL;
    }
    json_incref(users);
    json_decref(file);
    free(path);
    return users;
}

json_t *sk_user_file_read(sk_user_file file, sk_error *error) {
    if (file.folder && sk_user_file_may_have_users(file))
        return read_file(file.folder, error);
    json_t *users = json_object();
    if (!file.store || file.store->read(file.store, SK_ROW_USER, add_row, users, error))
        return users;
    json_decref(users);
    return NULL;
}

static bool write_file(const char *folder, json_t *users, sk_error *error) {
    char *path = path_in(folder);
    json_t *file = json_pack("{si sO}", "version", FILE_VERSION, "users", users);
    char *text = json_dumps(file, JSON_INDENT(2));
    bool ok;
    if (json_object_size(users) > 0)
        ok = sk_file_replace(path, text, strlen(text), 0600, error);
    else
        ok =
            unlink(path) == 0 ? sk_file_sync(folder, error) : sk_fail_system(error, "cannot remove %s", path);
    free(text);
    json_decref(file);
    free(path);
    return ok;
}

static bool change(sk_user_file file, const char *user, const char *verifier, sk_error *error) {
    json_t *users = sk_user_file_read(file, error);
    bool ok = users != NULL;
    if (ok && verifier)
        json_object_set_new(users, user, json_string(verifier));
    else if (ok && json_object_del(users, user) != 0)
        ok = sk_fail(error, "42704", "there is no user \"%s\" in %s", user,
                     file.folder ? file.folder : file.store->name);
    if (ok && file.folder)
        ok = write_file(file.folder, users, error);
    else if (ok)
        ok = sk_state_store_end(
            file.store,
            file.store->begin(file.store, error) &&
                file.store->write(file.store, (sk_state_row){SK_ROW_USER, user, verifier}, error),
            error);
    json_decref(users);
    return ok;
}

bool sk_user_file_set(sk_user_file file, const char *user, const char *verifier, sk_error *error) {
    if (!file.folder)
        return change(file, user, verifier, error);
    if (!sk_folder_create(file.folder, 0700, error))
        return false;
    /* Two commands at once must not lose each other's change. */
    char *path = sk_format("%s/users.lock", file.folder);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool ok = lock >= 0 && flock(lock, LOCK_EX) == 0 ? change(file, user, verifier, error)
                                                     : sk_fail_system(error, "cannot lock %s", path);
    if (lock >= 0)
        close(lock);
    free(path);
    return ok;
}
