#include "worker/source/object/stand_in.h"

#include "skein/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct sk_stand_in {
    dev_t device;
    ino_t inode;
    char *path;
    uint64_t size;
    sk_stand_in_reader read;
    void *context;
    unsigned readers;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t unread;
    void *by_inode;
    atomic_size_t count;
} all = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* DuckDB does not trust what it has cached of a file that was changed a moment ago. */
static const struct timespec long_ago[2] = {{.tv_sec = 1000000000}, {.tv_sec = 1000000000}};

static int compare_inodes(const void *a, const void *b) {
    const sk_stand_in *first = a;
    const sk_stand_in *second = b;
    if (first->inode != second->inode)
        return first->inode < second->inode ? -1 : 1;
    return (first->device > second->device) - (first->device < second->device);
}

sk_stand_in *sk_stand_in_create(const char *path, uint64_t size, sk_stand_in_reader read, void *context,
                                sk_error *error) {
    struct stat status;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool made = file >= 0 && ftruncate(file, (off_t)size) == 0 && futimens(file, long_ago) == 0 &&
                fstat(file, &status) == 0;
    if (!made) {
        sk_fail_system(error, "cannot create %s", path);
        unlink(path);
    }
    if (file >= 0)
        close(file);
    if (!made)
        return NULL;
    sk_stand_in *stand_in = sk_allocate(sizeof *stand_in);
    *stand_in = (sk_stand_in){status.st_dev, status.st_ino, sk_copy_text(path), size, read, context};
    pthread_mutex_lock(&all.lock);
    /* If something else removed an older one's file, its inode may have come round again. */
    *(sk_stand_in **)tsearch(stand_in, &all.by_inode, compare_inodes) = stand_in;
    all.count++;
    pthread_mutex_unlock(&all.lock);
    return stand_in;
}

void sk_stand_in_destroy(sk_stand_in *stand_in) {
    if (stand_in == NULL)
        return;
    pthread_mutex_lock(&all.lock);
    sk_stand_in **found = tfind(stand_in, &all.by_inode, compare_inodes);
    if (found && *found == stand_in)
        tdelete(stand_in, &all.by_inode, compare_inodes);
    all.count--;
    while (stand_in->readers > 0)
        pthread_cond_wait(&all.unread, &all.lock);
    pthread_mutex_unlock(&all.lock);
    unlink(stand_in->path);
    free(stand_in->path);
    free(stand_in);
}

/* The time tells a stand-in from a later file that has its inode, and spares other files the lock. */
static sk_stand_in *begin_reading(int descriptor) {
    struct stat status;
    if (all.count == 0 || fstat(descriptor, &status) != 0 || status.st_mtime != long_ago->tv_sec)
        return NULL;
    pthread_mutex_lock(&all.lock);
    sk_stand_in **found = tfind(&(sk_stand_in){status.st_dev, status.st_ino}, &all.by_inode, compare_inodes);
    sk_stand_in *stand_in = found ? *found : NULL;
    if (stand_in)
        stand_in->readers++;
    pthread_mutex_unlock(&all.lock);
    return stand_in;
}

ssize_t sk_read_at(int descriptor, void *into, size_t size, off_t offset) {
    sk_stand_in *stand_in = offset >= 0 ? begin_reading(descriptor) : NULL;
    if (stand_in == NULL)
        return pread64(descriptor, into, size, offset);
    size = SK_MIN(size, stand_in->size - SK_MIN(stand_in->size, (uint64_t)offset));
    bool ok = size == 0 || stand_in->read(stand_in->context, (uint64_t)offset, size, into);
    pthread_mutex_lock(&all.lock);
    if (--stand_in->readers == 0)
        pthread_cond_broadcast(&all.unread);
    pthread_mutex_unlock(&all.lock);
    errno = ok ? errno : EIO;
    return ok ? (ssize_t)size : -1;
}

/* The label is needed because the C library's headers turn the name pread into pread64. */
ssize_t sk_pread_for_duckdb(int descriptor, void *into, size_t size, off_t offset) __asm__("pread");

ssize_t sk_pread_for_duckdb(int descriptor, void *into, size_t size, off_t offset) {
    return sk_read_at(descriptor, into, size, offset);
}

/* ---- The proof ---- */

static bool read_memory(void *content, uint64_t offset, size_t size, void *into) {
    memcpy(into, ((const sk_buffer *)content)->data + offset, size);
    return true;
}

static bool run(duckdb_connection connection, const char *before, const char *path, const char *after,
                sk_error *error) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, before);
    sk_buffer_add_literal(&sql, path);
    sk_buffer_add_text(&sql, after);
    duckdb_result result;
    bool ran = duckdb_query(connection, sk_buffer_text(&sql), &result) == DuckDBSuccess ||
               sk_fail_engine(error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    sk_buffer_free(&sql);
    return ran;
}

bool sk_stand_in_prove(duckdb_database database, const char *folder, sk_error *error) {
    duckdb_connection connection;
    if (duckdb_connect(database, &connection) == DuckDBError)
        return sk_fail(error, SK_STATE_RESOURCES, "cannot connect to the engine");
    char *path = sk_format("%s/proof.parquet", folder);
    sk_buffer content = {0};
    bool ok = run(connection, "COPY (SELECT 42 AS answer) TO ", path, " (FORMAT parquet)", error) &&
              sk_file_read(path, 1 << 20, &content, error);
    unlink(path);
    sk_stand_in *proof = ok ? sk_stand_in_create(path, content.size, read_memory, &content, error) : NULL;
    ok = proof &&
         (run(connection,
              "SELECT CASE WHEN sum(answer) = 42 THEN 0 ELSE error('wrong sum') END FROM read_parquet(", path,
              ")", error) ||
          sk_fail(error, SK_STATE_UNSUPPORTED, "this build of DuckDB cannot be given objects to read: %s",
                  error->message));
    sk_stand_in_destroy(proof);
    sk_buffer_free(&content);
    free(path);
    duckdb_disconnect(&connection);
    return ok;
}
