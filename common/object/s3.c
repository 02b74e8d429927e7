#include "common/object/s3.h"

#include "common/object/credentials.h"
#include "common/object/grants.h"
#include "common/object/profile.h"
#include "common/object/xml.h"

#include <jansson.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <string.h>

enum {
    MOST_CORRECTIONS = 3, /* of the region or the keys, for one request */
    REFUSAL_LIMIT = 64 << 10
};

/* The region of each bucket that is not in the configured one, as its server has said. */
static struct {
    pthread_mutex_t lock;
    json_t *by_bucket;
} regions = {PTHREAD_MUTEX_INITIALIZER};

/* A request on its way. */
typedef struct {
    sk_arena *arena;
    const sk_s3_request *request;
    sk_s3_url object;
    sk_aws_settings settings;
    sk_aws_keys keys;
    uint64_t generation; /* of the process's own keys; 0 for a grant's */
} call;

const char *sk_etag_bare(sk_arena *arena, const char *etag) {
    if (!etag)
        return NULL;
    etag += strncmp(etag, "W/", 2) == 0 ? 2 : 0;
    etag += *etag == '"';
    size_t length = strcspn(etag, "\"");
    return length ? sk_arena_text_n(arena, etag, length) : NULL;
}

bool sk_fail_replaced(sk_error *error, const char *url) {
    return sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO, "%s was replaced while it was being read", url);
}

/* ---- Addressing and signing ---- */

static bool check_settings(const sk_aws_settings *settings, sk_error *error) {
    const char *endpoint = settings->endpoint;
    if (endpoint && ((strncmp(endpoint, "http://", 7) != 0 && strncmp(endpoint, "https://", 8) != 0) ||
                     strpbrk(endpoint, "@?# ")))
        return sk_fail(
            error, SK_STATE_BAD_VALUE,
            "the store's endpoint (AWS_ENDPOINT_URL) must be http://HOST:PORT or https://HOST:PORT");
    if (!sk_is_region(settings->region))
        return sk_fail(error, SK_STATE_BAD_VALUE, "\"%s\" is not the name of a region", settings->region);
    const char *style = settings->addressing;
    return strcmp(style, "auto") == 0 || strcmp(style, "path") == 0 || strcmp(style, "virtual") == 0 ||
           sk_fail(error, SK_STATE_BAD_VALUE, "the addressing style is \"%s\", not auto, path or virtual",
                   style);
}

static bool prepare(call *self, sk_error *error) {
    const sk_aws_settings *own = sk_aws_settings_get(error);
    if (!own)
        return false;
    sk_grant grant = sk_grant_covering(self->arena, self->object.bucket, self->object.key);
    self->settings = *own;
    self->settings.endpoint = grant.endpoint ? grant.endpoint : own->endpoint;
    self->settings.region = grant.region ? grant.region : own->region;
    self->settings.addressing = grant.addressing ? grant.addressing : own->addressing;
    pthread_mutex_lock(&regions.lock);
    const char *learnt = json_string_value(json_object_get(regions.by_bucket, self->object.bucket));
    if (learnt)
        self->settings.region = sk_arena_text(self->arena, learnt);
    pthread_mutex_unlock(&regions.lock);
    if (!check_settings(&self->settings, error))
        return false;
    self->generation = 0;
    self->keys = (sk_aws_keys){"the catalog", grant.access_key, grant.secret_key, grant.session_token};
    return (grant.access_key && grant.secret_key) ||
           sk_aws_keys_get(self->arena, &self->keys, &self->generation, error);
}

/* AWS's certificates cover only a bucket whose name is one label of a host's. */
static bool is_virtual(const call *self) {
    if (strcmp(self->settings.addressing, "auto") != 0)
        return strcmp(self->settings.addressing, "virtual") == 0;
    const char *bucket = self->object.bucket;
    return !self->settings.endpoint &&
           bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

static const char *request_url(const call *self) {
    const char *region = self->settings.region;
    char *endpoint = self->settings.endpoint
                         ? sk_arena_text(self->arena, self->settings.endpoint)
                         : sk_arena_format(self->arena, "https://s3.%s.%s", region, sk_aws_domain(region));
    char *host = strstr(endpoint, "://") + 3;
    for (size_t length = strlen(host); length > 0 && host[length - 1] == '/';)
        host[--length] = '\0';
    sk_buffer url = {0};
    if (is_virtual(self))
        sk_buffer_format(&url, "%.*s%s.%s", (int)(host - endpoint), endpoint, self->object.bucket, host);
    else
        sk_buffer_format(&url, "%s/%s", endpoint, self->object.bucket);
    if (self->request->on_bucket) {
        sk_buffer_add_text(&url, is_virtual(self) ? "/" : "");
    } else {
        char *rest = sk_arena_text(self->arena, self->object.key);
        for (const char *segment; (segment = strsep(&rest, "/")) != NULL;) {
            sk_buffer_add_text(&url, "/");
            sk_buffer_add_url_encoded(&url, segment);
        }
    }
    if (self->request->query)
        sk_buffer_format(&url, "?%s", self->request->query);
    return sk_buffer_finish(&url, self->arena);
}

/* The server checks the body against this, so an upload that was damaged on the way is refused. */
static const char *digest_header(sk_arena *arena, sk_bytes body) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256(body.size ? body.data : (const uint8_t *)"", body.size, digest);
    sk_buffer header = {0};
    sk_buffer_add_text(&header, "x-amz-content-sha256: ");
    for (size_t i = 0; i < sizeof digest; i++)
        sk_buffer_format(&header, "%02x", digest[i]);
    return sk_buffer_finish(&header, arena);
}

/* ---- Replies ---- */

typedef struct {
    const char *code; /* never NULL */
    const char *message;
    const char *region;
} refusal;

static refusal read_refusal(sk_arena *arena, const sk_http_reply *reply) {
    sk_error ignored;
    const sk_xml *root = sk_xml_parse(arena, &reply->body, &ignored);
    const char *code = sk_xml_text(root, "Code");
    const char *region = sk_http_header(reply, "x-amz-bucket-region");
    return (refusal){code ? code : "", sk_xml_text(root, "Message"),
                     region ? region : sk_xml_text(root, "Region")};
}

static bool is_success(const sk_http_reply *reply) {
    return reply->status >= 200 && reply->status < 300;
}

/* Some refusals say that the request was damaged or came at a bad moment, under a status that does not. */
static bool check_reply(void *context, const sk_http_reply *reply, sk_error *error) {
    static const char *const passing[] = {"RequestTimeout", "IncompleteBody", "XAmzContentSHA256Mismatch",
                                          "ConditionalRequestConflict", "OperationAborted"};
    const call *self = context;
    const sk_http_request *asked = &self->request->http;
    if (is_success(reply))
        return !asked->check || asked->check(asked->context, reply, error);
    const char *code = read_refusal(self->arena, reply).code;
    for (size_t i = 0; i < SK_COUNT(passing); i++)
        if (strcmp(code, passing[i]) == 0)
            return sk_fail(error, SK_STATE_IO, "the store answered %s", code);
    return true;
}

static bool learn_region(const call *self, const refusal *refused) {
    if (!refused->region || !sk_is_region(refused->region) ||
        strcmp(refused->region, self->settings.region) == 0)
        return false;
    pthread_mutex_lock(&regions.lock);
    regions.by_bucket = regions.by_bucket ? regions.by_bucket : json_object();
    json_object_set_new(regions.by_bucket, self->object.bucket, json_string(refused->region));
    pthread_mutex_unlock(&regions.lock);
    return true;
}

/* A reply to HEAD has no body to say why it refuses. */
static bool blames_keys(const sk_http_reply *reply, const refusal *refused) {
    return reply->status == 401 || reply->status == 403 ||
           (reply->status == 400 && (!*refused->code || strstr(refused->code, "Token")));
}

static bool fail_refused(const call *self, const sk_http_reply *reply, const refusal *refused,
                         sk_error *error) {
    const char *sqlstate = blames_keys(reply, refused) ? SK_STATE_FORBIDDEN : SK_STATE_IO;
    bool missing = reply->status == 404 && !self->request->on_bucket &&
                   (!*refused->code || strcmp(refused->code, "NoSuchKey") == 0);
    if (missing)
        return sk_fail_as(error, SK_ERROR_STALE, SK_STATE_NO_OBJECT, "it does not exist");
    sk_fail(error, sqlstate, "the store answered %d%s%s%s%s", reply->status, *refused->code ? " " : "",
            refused->code, refused->message ? ": " : "", refused->message ? refused->message : "");
    if (blames_keys(reply, refused) && self->keys.access_key)
        sk_hint(error, "The credentials came from %s.", self->keys.origin);
    else if (blames_keys(reply, refused))
        sk_hint(error, "No credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                       "AWS_PROFILE, for the coordinator and every worker.");
    return sk_aws_keys_hide(&self->keys, error);
}

static bool send_once(call *self, sk_http_reply *reply, sk_error *error) {
    sk_http_request http = self->request->http;
    http.url = request_url(self);
    http.headers = SK_CLONE(self->arena, http.headers);
    http.limit = http.limit ? SK_MAX(http.limit, REFUSAL_LIMIT) : 0;
    http.attempts = self->settings.attempts;
    http.ca_bundle = self->settings.ca_bundle;
    http.check = check_reply;
    http.context = self;
    SK_PUSH(self->arena, http.headers, digest_header(self->arena, http.body));
    sk_aws_keys_sign(self->arena, &self->keys, self->settings.region, "s3", &http);
    bool replied = sk_http_send(&http, reply, error);
    reply->status = replied ? reply->status : 0;
    return replied;
}

static bool same_keys(const sk_aws_keys *a, const sk_aws_keys *b) {
    return strcmp(a->access_key ? a->access_key : "", b->access_key ? b->access_key : "") == 0 &&
           strcmp(a->secret_key ? a->secret_key : "", b->secret_key ? b->secret_key : "") == 0 &&
           strcmp(a->session_token ? a->session_token : "", b->session_token ? b->session_token : "") == 0;
}

/* Sends the request again as long as a refusal leads to another region or to other keys. */
static bool send_corrected(call *self, sk_http_reply *reply, sk_error *error) {
    if (!prepare(self, error))
        return false;
    for (int corrections = 0; send_once(self, reply, error); corrections++) {
        if (is_success(reply))
            return true;
        refusal refused = read_refusal(self->arena, reply);
        bool moved = learn_region(self, &refused);
        if (corrections == MOST_CORRECTIONS || (!moved && !blames_keys(reply, &refused)))
            return fail_refused(self, reply, &refused, error);
        sk_aws_keys sent = self->keys;
        if (!moved && self->generation)
            sk_aws_keys_refused(self->generation);
        if (!prepare(self, error))
            return false;
        if (!moved && same_keys(&sent, &self->keys))
            return fail_refused(self, reply, &refused, error);
    }
    return false;
}

bool sk_s3_send(const sk_s3_request *request, sk_http_reply *reply, sk_error *error) {
    call self = {.request = request};
    if (!sk_s3_url_parse(request->url, &self.object, error))
        return false;
    if (!request->on_bucket && !*self.object.key)
        return sk_fail(error, SK_STATE_BAD_VALUE, "%s is a bucket, not an object", request->url);
    self.arena = sk_arena_create();
    sk_error cause = {0};
    bool ok = send_corrected(&self, reply, &cause);
    sk_arena_destroy(self.arena);
    if (ok)
        return true;
    sk_fail_as(error, cause.kind, cause.sqlstate, "cannot %s %s: %s", request->action, request->url,
               cause.message);
    return sk_hint(error, "%s", cause.hint);
}
