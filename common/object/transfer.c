#include "common/object/transfer.h"

#include "common/object/s3.h"
#include "common/object/xml.h"
#include "skein/units.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PART_SIZE = 16 << 20,
    MOST_PARTS = 10000,
    UPLOAD_THREADS = 4
};

/* Otherwise libcurl calls a body a form, which some servers then try to parse. */
static const char *binary_content[] = {"Content-Type: application/octet-stream", "If-None-Match: *"};

static bool send_and_forget(const sk_s3_request *request, sk_error *error) {
    sk_http_reply reply = {0};
    bool ok = sk_s3_send(request, &reply, error);
    sk_http_reply_free(&reply);
    return ok;
}

/* ---- Reading ---- */

static bool check_length(void *context, const sk_http_reply *reply, sk_error *error) {
    (void)context;
    return sk_http_header(reply, "Content-Length") || sk_fail(error, SK_STATE_IO, "the reply has no length");
}

bool sk_s3_stat(sk_arena *arena, const char *url, sk_object *object, sk_error *error) {
    sk_http_reply reply = {0};
    bool ok =
        sk_s3_send(&(sk_s3_request){"find", url, .http = {"HEAD", .check = check_length}}, &reply, error);
    if (ok) {
        const char *modified = sk_http_header(&reply, "Last-Modified");
        *object = (sk_object){sk_arena_text(arena, url),
                              strtoull(sk_http_header(&reply, "Content-Length"), NULL, 10),
                              sk_etag_bare(arena, sk_http_header(&reply, "ETag")),
                              modified ? (int64_t)SK_MAX(curl_getdate(modified, NULL), 0) * 1000000 : 0};
    }
    sk_http_reply_free(&reply);
    return ok;
}

/* The bytes from `first` up to `end`, or to the object's end if that comes sooner. */
typedef struct {
    uint64_t first;
    uint64_t end;
    sk_arena *arena; /* if not NULL, `etag` gets the reply's */
    const char **etag;
} byte_range;

static bool check_range(void *context, const sk_http_reply *reply, sk_error *error) {
    const byte_range *asked = context;
    const char *header = sk_http_header(reply, "Content-Range");
    if (reply->status != 206 && !header)
        return (asked->first == 0 && reply->body.size <= asked->end &&
                (sk_http_header(reply, "Content-Length") || sk_http_header(reply, "Transfer-Encoding"))) ||
               sk_fail(error, SK_STATE_IO, "the reply is not the range that was asked for");
    const char *total = header ? strchr(header, '/') : NULL;
    if (!total || strncmp(header, "bytes ", 6) != 0 || strtoull(header + 6, NULL, 10) != asked->first)
        return sk_fail(error, SK_STATE_IO, "the reply is not the range that was asked for");
    uint64_t end = total[1] == '*' ? asked->end : SK_MIN(asked->end, strtoull(total + 1, NULL, 10));
    return asked->first + reply->body.size == end || sk_fail(error, SK_STATE_IO, "the reply is cut short");
}

/* Even a whole object is asked for as a range, because the reply then says how long it should be. */
static bool get_range(const char *url, const char *etag, byte_range range, sk_buffer *content,
                      sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_s3_request request = {
        "read", url, .http = {.limit = range.end - range.first, .check = check_range, .context = &range}};
    SK_PUSH(arena, request.http.headers,
            sk_arena_format(arena, "Range: bytes=%" PRIu64 "-%" PRIu64, range.first, range.end - 1));
    if (etag)
        SK_PUSH(arena, request.http.headers, sk_arena_format(arena, "If-Match: \"%s\"", etag));
    sk_http_reply reply = {0};
    sk_error failure;
    bool ok = sk_s3_send(&request, &reply, &failure);
    const char *seen = sk_etag_bare(arena, sk_http_header(&reply, "ETag"));
    if (ok && range.arena)
        *range.etag = sk_arena_text(range.arena, seen);
    if (reply.status == 412 || (ok && etag && seen && strcmp(seen, etag) != 0)) {
        ok = sk_fail_replaced(error, url);
    } else if (ok && content->size == 0) {
        sk_buffer_free(content);
        *content = reply.body;
        reply.body = (sk_buffer){0};
    } else if (ok) {
        sk_buffer_add(content, reply.body.data, reply.body.size);
    } else {
        /* 416 says that the object ends before the range begins. */
        ok = reply.status == 416 || sk_fail_with(error, &failure);
    }
    sk_http_reply_free(&reply);
    sk_arena_destroy(arena);
    return ok;
}

bool sk_s3_read(const char *url, size_t limit, sk_buffer *content, sk_error *error) {
    size_t start = content->size;
    if (!get_range(url, NULL, (byte_range){0, SK_MIN(limit, (size_t)1 << 42) + 1}, content, error))
        return false;
    return content->size - start <= limit ||
           sk_fail(error, SK_STATE_LIMIT, "%s is larger than %s", url, sk_format_size(limit).text);
}

bool sk_s3_read_range(const char *url, const char *etag, uint64_t offset, size_t size, sk_buffer *content,
                      sk_error *error) {
    size_t start = content->size;
    if (size > 0 && !get_range(url, etag, (byte_range){offset, offset + size}, content, error))
        return false;
    return content->size - start == size ||
           sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO, "%s is shorter than it was said to be", url);
}

/* Asking for one byte more shows whether the object has grown. */
bool sk_object_read_tail(sk_arena *arena, sk_object *object, size_t size, sk_buffer *content,
                         sk_error *error) {
    size_t start = content->size;
    byte_range range = {object->size - size, object->size + 1, object->etag ? NULL : arena, &object->etag};
    return get_range(object->url, object->etag, range, content, error) &&
           (content->size - start == size ||
            sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO,
                       "%s does not have the size that it was said to have", object->url));
}

/* ---- Writing ---- */

/* When the reply to a write is lost, the retry finds the object there. Equal content means that it is ours.
 */
static bool check_own_content(const char *url, sk_bytes content, sk_error *error) {
    sk_buffer there = {0};
    bool ok = get_range(url, NULL, (byte_range){0, content.size + 1}, &there, error);
    if (ok &&
        (there.size != content.size || (content.size && memcmp(there.data, content.data, content.size) != 0)))
        ok = sk_fail(error, SK_STATE_OBJECT_EXISTS, "%s already exists", url);
    sk_buffer_free(&there);
    return ok;
}

bool sk_s3_write(const char *url, sk_bytes content, sk_object_mode mode, sk_error *error) {
    sk_texts headers = {binary_content, mode == SK_OBJECT_CREATE ? 2 : 1};
    sk_http_reply reply = {0};
    sk_error failure;
    bool ok = sk_s3_send(&(sk_s3_request){"write", url, .http = {"PUT", NULL, headers, content}}, &reply,
                         &failure) ||
              (reply.status == 412 ? check_own_content(url, content, error) : sk_fail_with(error, &failure));
    sk_http_reply_free(&reply);
    return ok;
}

bool sk_s3_remove(const char *url, sk_error *error) {
    sk_error failure;
    return send_and_forget(&(sk_s3_request){"remove", url, .http = {"DELETE"}}, &failure) ||
           strcmp(failure.sqlstate, SK_STATE_NO_OBJECT) == 0 || sk_fail_with(error, &failure);
}

typedef struct {
    sk_arena *arena; /* for the calling thread */
    int descriptor;
    uint64_t size;
    uint64_t part_size;
    const char *url;
    const char *wanted; /* the element that the next reply must have */
    const char *found;  /* its text */
    const char *id;     /* as a query: uploadId=... */
    char **etags;
} upload;

static bool read_part(const upload *self, size_t index, sk_buffer *part, sk_error *error) {
    uint64_t offset = index * self->part_size;
    size_t size = SK_MIN(self->part_size, self->size - offset);
    while (part->size < size) {
        size_t rest = size - part->size;
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(self->descriptor, sk_buffer_reserve(part, rest), rest, (off_t)(offset + part->size)));
        if (got <= 0)
            return sk_fail_system(error, "cannot read the file to upload as %s", self->url);
        part->size += (size_t)got;
    }
    return true;
}

static bool check_etag(void *context, const sk_http_reply *reply, sk_error *error) {
    (void)context;
    const char *etag = sk_http_header(reply, "ETag");
    return (etag && !strpbrk(etag, "<&")) || sk_fail(error, SK_STATE_IO, "the reply has no ETag");
}

static bool upload_part(void *context, size_t index, sk_error *error) {
    upload *self = context;
    sk_buffer part = {0};
    sk_http_reply reply = {0};
    char *query = sk_format("partNumber=%zu&%s", index + 1, self->id);
    bool ok = read_part(self, index, &part, error);
    sk_http_request put = {
        "PUT", NULL, {binary_content, 1}, {(uint8_t *)part.data, part.size}, .check = check_etag};
    ok = ok && sk_s3_send(&(sk_s3_request){"write", self->url, false, query, put}, &reply, error);
    self->etags[index] = sk_copy_text(sk_http_header(&reply, "ETag"));
    free(query);
    sk_http_reply_free(&reply);
    sk_buffer_free(&part);
    return ok;
}

/* A request to complete an upload can fail after its status has been sent as 200. */
static bool check_element(void *context, const sk_http_reply *reply, sk_error *error) {
    upload *self = context;
    const sk_xml *root = sk_xml_parse(self->arena, &reply->body, error);
    const char *code = sk_xml_text(root, "Code");
    self->found = code ? NULL : sk_xml_text(root, self->wanted);
    return self->found ||
           sk_fail(error, SK_STATE_IO, "the store answered %s", code ? code : "with something else");
}

static bool post(upload *self, const char *query, const sk_buffer *body, const char *wanted,
                 sk_error *error) {
    self->wanted = wanted;
    sk_http_request http = {"POST",
                            NULL,
                            {binary_content, 1},
                            {(uint8_t *)body->data, body->size},
                            .check = check_element,
                            .context = self};
    return send_and_forget(&(sk_s3_request){"write", self->url, false, query, http}, error);
}

/* If the reply was lost, the retry finds no upload. The object then has an ETag that counts the parts. */
static bool was_completed(const upload *self, size_t parts, const sk_error *failure) {
    sk_object object;
    sk_error ignored;
    if (!strstr(failure->message, "NoSuchUpload") || !sk_s3_stat(self->arena, self->url, &object, &ignored))
        return false;
    const char *count = object.etag ? strrchr(object.etag, '-') : NULL;
    return object.size == self->size && count && strtoull(count + 1, NULL, 10) == parts;
}

static bool upload_parts(upload *self, size_t parts, sk_error *error) {
    sk_buffer text = {0};
    if (!post(self, "uploads=", &text, "UploadId", error))
        return false;
    sk_buffer_add_text(&text, "uploadId=");
    sk_buffer_add_url_encoded(&text, self->found);
    self->id = sk_buffer_finish(&text, self->arena);
    self->etags = SK_NEW_ARRAY(self->arena, char *, parts);
    bool ok = sk_in_parallel(parts, UPLOAD_THREADS, upload_part, self, error);

    sk_buffer_add_text(&text, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < parts; i++) {
        if (ok)
            sk_buffer_format(&text, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
                             self->etags[i]);
        free(self->etags[i]);
    }
    sk_buffer_add_text(&text, "</CompleteMultipartUpload>");
    sk_error failure;
    ok = ok && (post(self, self->id, &text, "ETag", &failure) || was_completed(self, parts, &failure) ||
                sk_fail_with(error, &failure));
    sk_buffer_free(&text);
    sk_error ignored;
    if (!ok) /* the store would go on charging for the parts */
        send_and_forget(&(sk_s3_request){"abort", self->url, false, self->id, {"DELETE", .once = true}},
                        &ignored);
    return ok;
}

bool sk_s3_upload(int descriptor, uint64_t size, const char *url, sk_error *error) {
    upload self = {sk_arena_create(), descriptor, size, SK_MAX(PART_SIZE, size / MOST_PARTS + 1), url};
    sk_buffer whole = {0};
    bool ok = size > self.part_size ? upload_parts(&self, (size + self.part_size - 1) / self.part_size, error)
                                    : read_part(&self, 0, &whole, error) &&
                                          sk_s3_write(url, (sk_bytes){(uint8_t *)whole.data, whole.size},
                                                      SK_OBJECT_REPLACE, error);
    sk_buffer_free(&whole);
    sk_arena_destroy(self.arena);
    return ok;
}
