#include "coordinator/catalog/store/sqlite.h"

#include "skein/file.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUSY_MILLISECONDS = 10000
};

typedef struct {
    sk_state_store store;
    sqlite3 *database;
    sqlite3_stmt *put;
    sqlite3_stmt *remove;
} sqlite_store;

static bool fail_sqlite(sqlite3 *database, const char *path, sk_error *error) {
    int code = sqlite3_errcode(database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        sk_fail(error, SK_STATE_CORRUPT, "%s is damaged: %s", path, sqlite3_errmsg(database));
        return sk_hint(error, "Restore the state folder from a backup.");
    }
    return sk_fail(error, code == SQLITE_FULL ? SK_STATE_DISK_FULL : SK_STATE_IO, "cannot use %s: %s", path,
                   sqlite3_errmsg(database));
}

static bool check(sqlite_store *self, int status, sk_error *error) {
    return status == SQLITE_OK || status == SQLITE_DONE ||
           fail_sqlite(self->database, self->store.name, error);
}

static bool run(sqlite_store *self, const char *sql, sk_error *error) {
    return check(self, sqlite3_exec(self->database, sql, NULL, NULL, NULL), error);
}

static bool prepare(sqlite_store *self, const char *sql, sqlite3_stmt **statement, sk_error *error) {
    return check(self, sqlite3_prepare_v2(self->database, sql, -1, statement, NULL), error);
}

static const char *text_at(sqlite3_stmt *select, int column) {
    const unsigned char *text = sqlite3_column_text(select, column);
    return text ? (const char *)text : "";
}

static bool read_rows(sk_state_store *store, const char *kind, sk_row_loader load, void *context,
                      sk_error *error) {
    sqlite_store *self = (sqlite_store *)store;
    sqlite3_stmt *select = NULL;
    bool ok =
        prepare(self, kind ? "SELECT * FROM records WHERE kind = ? ORDER BY key" : "SELECT * FROM records",
                &select, error);
    int status = ok && kind ? sqlite3_bind_text(select, 1, kind, -1, SQLITE_STATIC) : SQLITE_OK;
    while (ok && (status = sqlite3_step(select)) == SQLITE_ROW)
        ok = load(context, (sk_state_row){text_at(select, 0), text_at(select, 1), text_at(select, 2)}, error);
    ok = ok && check(self, status, error);
    sqlite3_finalize(select);
    return ok;
}

static bool begin(sk_state_store *store, sk_error *error) {
    return run((sqlite_store *)store, "BEGIN IMMEDIATE", error);
}

static bool write_row(sk_state_store *store, sk_state_row row, sk_error *error) {
    sqlite_store *self = (sqlite_store *)store;
    sqlite3_stmt *statement = row.value ? self->put : self->remove;
    sqlite3_bind_text(statement, 1, row.kind, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, row.key, -1, SQLITE_STATIC);
    if (row.value)
        sqlite3_bind_text(statement, 3, row.value, -1, SQLITE_STATIC);
    bool ok = check(self, sqlite3_step(statement), error);
    sqlite3_reset(statement);
    return ok;
}

static bool commit(sk_state_store *store, sk_error *error) {
    return run((sqlite_store *)store, "COMMIT", error);
}

static void roll_back(sk_state_store *store) {
    sqlite3_exec(((sqlite_store *)store)->database, "ROLLBACK", NULL, NULL, NULL);
}

static void close_store(sk_state_store *store) {
    sqlite_store *self = (sqlite_store *)store;
    sqlite3_finalize(self->put);
    sqlite3_finalize(self->remove);
    sqlite3_close(self->database);
    free((char *)store->name);
    free(self);
}

/* The lock on the state folder keeps other coordinators out. */
static bool is_current(sk_state_store *store) {
    (void)store;
    return true;
}

static bool create_folder(const char *path, sk_error *error) {
    char *folder = sk_format("%.*s", (int)(strrchr(path, '/') - path), path);
    bool ok = sk_folder_create(folder, 0700, error);
    free(folder);
    return ok;
}

sk_state_store *sk_sqlite_store_open(const char *path, sk_error *error) {
    sqlite_store *self = sk_allocate(sizeof *self);
    self->store = (sk_state_store){sk_copy_text(path ? path : ":memory:"),
                                   read_rows,
                                   begin,
                                   write_row,
                                   commit,
                                   roll_back,
                                   is_current,
                                   close_store};
    bool ok =
        (!path || create_folder(path, error)) &&
        check(self, sqlite3_open(self->store.name, &self->database), error) &&
        check(self, sqlite3_busy_timeout(self->database, BUSY_MILLISECONDS), error) &&
        run(self,
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216;"
            "CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, value TEXT NOT NULL,"
            " PRIMARY KEY (kind, key)) WITHOUT ROWID",
            error) &&
        prepare(self, "INSERT OR REPLACE INTO records VALUES (?, ?, ?)", &self->put, error) &&
        prepare(self, "DELETE FROM records WHERE kind = ? AND key = ?", &self->remove, error);
    if (ok)
        return &self->store;
    close_store(&self->store);
    return NULL;
}
