#include "worker/write/file_jobs.h"

#include "skein/fault.h"
#include "skein/file.h"
#include "skein/object.h"
#include "worker/source/folder/removal.h"
#include "worker/write/checksum.h"
#include "worker/write/folders.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 2 << 20
};

static bool read_piece(sk_file_job *job, const char *path, sk_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return sk_fail_system(error, "worker %s cannot open %s", job->site->worker, path);
    struct evbuffer_iovec room;
    evbuffer_reserve_space(job->bytes, PIECE_SIZE, &room, 1);
    ssize_t size = pread(descriptor, room.iov_base, PIECE_SIZE, (off_t)job->request.offset);
    bool ok = size >= 0 || sk_fail_system(error, "worker %s cannot read %s", job->site->worker, path);
    room.iov_len = ok ? (size_t)size : 0;
    evbuffer_commit_space(job->bytes, &room, 1);
    close(descriptor);
    return ok;
}

static bool check_empty(sk_file_job *job, sk_error *error) {
    sk_object_listing listing;
    if (!sk_object_list(job->arena, job->request.url, false, NULL, &listing, error))
        return false;
    if (listing.objects.count == 0 && listing.folders.count == 0)
        return true;
    sk_fail(error, "58P02", "the folder %s is not empty on worker %s", job->request.url, job->site->worker);
    return sk_hint(error, "Skein replaces no file. Export into a new folder.");
}

/* `beside` is the name of a written file, or a root, on the same file system. */
static bool begin_partial(sk_file_job *job, const char *beside, sk_error *error) {
    static _Atomic uint64_t last_number;
    const char *folder = sk_incoming_folder(job->arena, job->site, beside);
    job->partial = sk_arena_format(job->arena, "%s/copy-%" PRIu64, folder, ++last_number);
    return sk_folder_create(folder, 0777, error);
}

static bool append_piece(sk_file_job *job, sk_error *error) {
    size_t size = evbuffer_get_length(job->bytes);
    int descriptor = open(job->partial, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool ok = (descriptor >= 0 && sk_write_all(descriptor, evbuffer_pullup(job->bytes, -1), size)) ||
              sk_fail_system(error, "worker %s cannot write %s", job->site->worker, job->partial);
    if (descriptor >= 0 && close(descriptor) != 0 && ok)
        ok = sk_fail_system(error, "worker %s cannot write %s", job->site->worker, job->partial);
    evbuffer_drain(job->bytes, size);
    job->request.offset += size;
    return ok;
}

/* With a warehouse, the file was written there. */
static bool export_object(sk_file_job *job, sk_error *error) {
    sk_object object;
    sk_buffer piece = {0};
    bool ok = sk_object_stat(job->arena, job->request.name, &object, error) &&
              begin_partial(job, SK_ROOT_TEMPORARY, error);
    for (uint64_t *offset = &job->request.offset; ok && *offset < object.size; piece.size = 0)
        ok = sk_object_read_range(object.url, object.etag, *offset,
                                  SK_MIN(object.size - *offset, 8 * PIECE_SIZE), &piece, error) &&
             evbuffer_add(job->bytes, piece.data, piece.size) == 0 && append_piece(job, error);
    sk_buffer_free(&piece);
    return ok && sk_object_upload(job->arena, job->partial, job->request.url, &object, error);
}

static bool run(sk_file_job *job, sk_error *error) {
    const sk_file_request *request = &job->request;
    if (request->action == SK_FILE_CHECK_EMPTY)
        return check_empty(job, error);
    if (request->action == SK_FILE_EXPORT && sk_local_path(request->name) == NULL)
        return export_object(job, error);
    const char *path = sk_written_path(job->arena, job->site, request->name, error);
    if (path == NULL)
        return false;
    if (request->action == SK_FILE_READ)
        return read_piece(job, path, error);
    if (request->action == SK_FILE_EXPORT)
        return sk_object_upload(job->arena, path, request->url, &(sk_object){0}, error);
    sk_written_remove(&job->site->folders, request->name);
    return true;
}

void sk_file_job_run(sk_file_job *job) {
    sk_error error;
    if (!run(job, &error))
        job->reply.error = error;
}

static bool finish_copy(sk_file_job *job, sk_error *error) {
    const sk_file_request *request = &job->request;
    const char *checksum = sk_file_checksum(job->arena, job->partial, error);
    if (checksum == NULL)
        return false;
    if (request->offset != request->size ||
        (request->checksum != NULL && strcmp(checksum, request->checksum) != 0)) {
        job->reply.source_failed = true;
        return sk_fail(error, SK_STATE_CORRUPT,
                       "the copy of %s at %s is damaged: its size or its checksum has changed", request->name,
                       request->address);
    }
    if (sk_fault("copy.finish"))
        return sk_fail(error, SK_STATE_IO, "injected fault before a copy was flushed");
    const char *path = sk_written_path(job->arena, job->site, request->name, error);
    uint64_t size;
    return sk_file_sync(job->partial, error) &&
           (job->reply.stamp = sk_written_move_in(job->arena, job->partial, path, &size, error)) != NULL &&
           sk_written_sync_folders(job->arena, path, error);
}

void sk_file_job_store(sk_file_job *job) {
    sk_error error;
    bool ended = evbuffer_get_length(job->bytes) == 0;
    bool ok =
        (job->partial != NULL || (sk_written_path(job->arena, job->site, job->request.name, &error) != NULL &&
                                  begin_partial(job, job->request.name, &error))) &&
        append_piece(job, &error) &&
        ((!ended && job->request.offset < job->request.size) || finish_copy(job, &error));
    if (!ok)
        job->reply.error = error;
}
