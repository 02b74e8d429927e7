#include "skein/http.h"

#include "skein/log.h"
#include "skein/units.h"
#include "skein/waiting.h"

#include <ctype.h>
#include <curl/curl.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    SECOND = 1000000,
    DEFAULT_LIMIT = 256 << 20,
    HEADERS_LIMIT = 1 << 20,
    DEFAULT_ATTEMPTS = 9,
    NEARBY_ATTEMPTS = 3,
    DEFAULT_STALL = 10 * SECOND,
    NEARBY_STALL = SECOND,
    RETRY_PERIOD = 40 * SECOND, /* no attempt begins later than this after the first failure */
    FIRST_PAUSE = 40000,
    LONGEST_PAUSE = 4 * SECOND,
    PAUSE_STEP = 20000,
    KEPT_HANDLES = 64,
};

/* Idle handles, each with the connections that it has made. */
static struct {
    pthread_mutex_t lock;
    CURL *handles[KEPT_HANDLES];
    size_t count;
} idle = {PTHREAD_MUTEX_INITIALIZER};

static pthread_once_t initialised = PTHREAD_ONCE_INIT;
static uint64_t stall_microseconds = DEFAULT_STALL;
static atomic_bool stopping;
static _Thread_local struct {
    bool (*test)(void *context);
    void *context;
} abandonment;

typedef struct {
    const sk_http_request *request;
    sk_http_reply *reply;
    bool too_large;
    curl_off_t moved;
    uint64_t moved_at;
    char reason[CURL_ERROR_SIZE];
} transfer;

static void initialise(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    const char *text = getenv("SKEIN_HTTP_TIMEOUT");
    double seconds = text ? strtod(text, NULL) : 0;
    if (seconds > 0)
        stall_microseconds = (uint64_t)(SK_MIN(seconds, 86400) * SECOND);
}

void sk_http_abandon_when(bool (*abandoned)(void *context), void *context) {
    abandonment.test = abandoned;
    abandonment.context = context;
}

void sk_http_stop(void) {
    stopping = true;
}

void sk_http_resume(void) {
    stopping = false;
}

static bool is_abandoned(void) {
    return stopping || (abandonment.test && abandonment.test(abandonment.context));
}

static CURL *take_handle(void) {
    pthread_mutex_lock(&idle.lock);
    CURL *handle = idle.count ? idle.handles[--idle.count] : NULL;
    pthread_mutex_unlock(&idle.lock);
    return handle ? handle : curl_easy_init();
}

static void return_handle(CURL *handle) {
    curl_easy_reset(handle);
    pthread_mutex_lock(&idle.lock);
    bool kept = idle.count < KEPT_HANDLES;
    if (kept)
        idle.handles[idle.count++] = handle;
    pthread_mutex_unlock(&idle.lock);
    if (!kept)
        curl_easy_cleanup(handle);
}

/* ---- One attempt ---- */

static size_t on_body(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    transfer *self = context;
    size_t limit = self->request->limit ? self->request->limit : DEFAULT_LIMIT;
    self->too_large = size > limit - self->reply->body.size;
    if (self->too_large)
        return 0;
    sk_buffer_add(&self->reply->body, bytes, size);
    return size;
}

/* Keeps each header as a C string. */
static size_t on_header(char *line, size_t one, size_t size, void *context) {
    (void)one;
    sk_buffer *headers = &((transfer *)context)->reply->headers;
    if (size >= 5 && memcmp(line, "HTTP/", 5) == 0)
        headers->size = 0; /* those so far were a proxy's, or an interim reply's */
    size_t length = strnlen(line, size);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    sk_buffer_add(headers, line, length);
    sk_buffer_add(headers, "", 1);
    return headers->size > HEADERS_LIMIT ? 0 : size;
}

static uint64_t patience(const sk_http_request *request) {
    return request->nearby ? NEARBY_STALL : stall_microseconds;
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_receive;
    (void)to_send;
    transfer *self = context;
    uint64_t now = sk_monotonic_microseconds();
    if (received + sent != self->moved) {
        self->moved = received + sent;
        self->moved_at = now;
    }
    return is_abandoned() || now - self->moved_at > patience(self->request);
}

static void set_method(CURL *handle, const sk_http_request *request) {
    const char *method = request->method ? request->method : "GET";
    if (strcmp(method, "HEAD") == 0) {
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    } else if (request->body.size || strcmp(method, "PUT") == 0 || strcmp(method, "POST") == 0) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS,
                         request->body.size ? (const char *)request->body.data : "");
    }
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
}

static void set_security(CURL *handle, const sk_http_request *request) {
    const char *bundle = request->ca_bundle ? request->ca_bundle : getenv("SSL_CERT_FILE");
    if (bundle && *bundle) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, bundle);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    if (request->nearby)
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    if (request->aws_scope) {
        char *provider = sk_format("aws:amz:%s", request->aws_scope);
        curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, provider);
        curl_easy_setopt(handle, CURLOPT_USERNAME, request->access_key);
        curl_easy_setopt(handle, CURLOPT_PASSWORD, request->secret_key);
        free(provider);
    }
}

static CURLcode perform(CURL *handle, transfer *self) {
    struct curl_slist *headers = NULL;
    SK_EACH (header, self->request->headers)
        headers = curl_slist_append(headers, *header);
    set_method(handle, self->request);
    set_security(handle, self->request);
    curl_easy_setopt(handle, CURLOPT_URL, self->request->url);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "skein/" SKEIN_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
    /* libcurl itself sends a request again if a connection that it had kept turns out to be closed. */
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)self->request->once);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)(patience(self->request) / 1000));
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, self->reason);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, self);
    CURLcode code = curl_easy_perform(handle);
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    self->reply->status = (int)status;
    curl_slist_free_all(headers);
    return code;
}

static bool fail_transfer(const sk_http_request *request, const char *sqlstate, const char *reason,
                          sk_error *error) {
    const char *host = strstr(request->url, "://");
    host = host ? host + 3 : request->url;
    const char *end = host + strcspn(host, "/?#");
    const char *user_end = memrchr(host, '@', (size_t)(end - host));
    host = user_end ? user_end + 1 : host;
    return sk_fail(error, sqlstate, "a request to %.*s failed: %s", (int)(end - host), host, reason);
}

static bool is_lasting(CURLcode code) {
    return code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT ||
           code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
}

static bool is_passing(int status) {
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

/* `again` says whether another attempt could do better. */
static bool attempt(const sk_http_request *request, sk_http_reply *reply, bool *again, sk_error *error) {
    reply->body.size = reply->headers.size = 0;
    transfer self = {request, reply, .moved_at = sk_monotonic_microseconds()};
    CURL *handle = take_handle();
    CURLcode code = handle ? perform(handle, &self) : CURLE_FAILED_INIT;
    if (handle)
        return_handle(handle);

    *again = !self.too_large && !is_lasting(code);
    if (self.too_large)
        return fail_transfer(request, SK_STATE_LIMIT, "the reply is too large", error);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return fail_transfer(request, SK_STATE_IO, "the server stopped answering", error);
    if (code != CURLE_OK)
        return fail_transfer(request, SK_STATE_IO, *self.reason ? self.reason : curl_easy_strerror(code),
                             error);
    if (is_passing(reply->status))
        return true;
    if (request->check && !request->check(request->context, reply, error))
        return fail_transfer(request, SK_STATE_IO, error->message, error);
    *again = false;
    return true;
}

/* ---- Retries ---- */

/* The pause doubles each time. Half of it is random, so that threads which failed together spread out. */
static void back_off(uint32_t failures, const sk_http_reply *reply) {
    uint64_t pause = SK_MIN((uint64_t)FIRST_PAUSE << SK_MIN(failures - 1, 16U), LONGEST_PAUSE);
    uint32_t random = 0;
    RAND_bytes((unsigned char *)&random, sizeof random);
    pause -= random % (pause / 2);
    const char *asked = sk_http_header(reply, "Retry-After");
    if (asked)
        pause = SK_MAX(pause, SK_MIN(strtoul(asked, NULL, 10), LONGEST_PAUSE / SECOND) * SECOND);
    for (uint64_t slept = 0; slept < pause && !is_abandoned(); slept += PAUSE_STEP)
        usleep((useconds_t)SK_MIN(PAUSE_STEP, pause - slept));
}

static uint32_t most_attempts(const sk_http_request *request) {
    if (request->once)
        return 1;
    if (request->attempts)
        return request->attempts;
    return request->nearby ? NEARBY_ATTEMPTS : DEFAULT_ATTEMPTS;
}

static bool send_with_retries(const sk_http_request *request, sk_http_reply *reply, sk_error *error) {
    SK_EACH (header, request->headers)
        if (strpbrk(*header, "\r\n"))
            return sk_fail(error, SK_STATE_BAD_VALUE, "the header %.*s has a line break in it",
                           (int)strcspn(*header, ":\r\n"), *header);
    uint64_t deadline = 0;
    for (uint32_t tried = 1; !is_abandoned(); tried++) {
        bool again = false;
        bool replied = attempt(request, reply, &again, error);
        if (!replied && is_abandoned())
            break;
        uint64_t now = sk_monotonic_microseconds();
        deadline = deadline ? deadline : now + RETRY_PERIOD;
        if (!again || tried >= most_attempts(request) || now > deadline) {
            if (!replied && tried > 1)
                sk_fail(error, error->sqlstate, "%s (tried %u times)", error->message, tried);
            return replied;
        }
        if (replied)
            fail_transfer(request, SK_STATE_IO, "the server is busy or at fault", error);
        sk_log(SK_LOG_DEBUG, 0, "%s; trying again", error->message);
        back_off(tried, reply);
    }
    return fail_transfer(request, SK_STATE_CANCELLED, "it was cancelled", error);
}

bool sk_http_send(const sk_http_request *request, sk_http_reply *reply, sk_error *error) {
    sk_waiting_begin();
    pthread_once(&initialised, initialise);
    sk_error failure = {0};
    bool replied = send_with_retries(request, reply, &failure);
    sk_waiting_end();
    return replied || sk_fail_with(error, &failure);
}

const char *sk_http_header(const sk_http_reply *reply, const char *name) {
    size_t length = strlen(name);
    for (size_t at = 0; at < reply->headers.size; at += strlen(reply->headers.data + at) + 1) {
        const char *line = reply->headers.data + at;
        if (strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return NULL;
}

void sk_http_reply_free(sk_http_reply *reply) {
    sk_buffer_free(&reply->body);
    sk_buffer_free(&reply->headers);
}

void sk_buffer_add_url_encoded(sk_buffer *buffer, const char *text) {
    char *encoded = curl_easy_escape(NULL, text, 0);
    sk_buffer_add_text(buffer, encoded ? encoded : "");
    curl_free(encoded);
}
