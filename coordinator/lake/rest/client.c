#include "coordinator/lake/rest/client.h"

#include "skein/http.h"
#include "skein/report.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_TOKEN_EXPIRED = 419,
    DEFAULT_TOKEN_SECONDS = 3600
};

struct sk_rest_client {
    sk_arena *arena;
    const char *base;
    const char *warehouse;
    const char *prefix;     /* NULL unless the URL gives one */
    const char *credential; /* ID:SECRET, or NULL */
    const char *token_url;
    const char *scope;

    pthread_mutex_t lock; /* guards the rest, and is held while they are fetched */
    char *token;
    time_t renew_at;
    char *root; /* what paths are below, once the configuration has been read */
};

static const char *variable(sk_arena *arena, const char *name) {
    const char *value = getenv(name);
    return value && *value ? sk_arena_text(arena, value) : NULL;
}

static bool read_query(sk_rest_client *client, const char *query, sk_error *error) {
    struct evkeyvalq pairs;
    bool ok = evhttp_parse_query_str(query, &pairs) == 0;
    for (const struct evkeyval *pair = pairs.tqh_first; ok && pair; pair = pair->next.tqe_next) {
        const char **target = strcmp(pair->key, "warehouse") == 0 ? &client->warehouse
                              : strcmp(pair->key, "prefix") == 0  ? &client->prefix
                                                                  : NULL;
        if ((ok = target != NULL))
            *target = sk_arena_text(client->arena, pair->value);
    }
    evhttp_clear_headers(&pairs);
    return ok || sk_fail(error, SK_STATE_BAD_VALUE,
                         "the URL of an Iceberg catalog takes only warehouse= and prefix=");
}

static bool read_url(sk_rest_client *client, const char *url, sk_error *error) {
    struct evhttp_uri *uri = evhttp_uri_parse(url);
    const char *scheme = uri ? evhttp_uri_get_scheme(uri) : NULL;
    bool ok = scheme && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) &&
              *(evhttp_uri_get_host(uri) ?: "") && !evhttp_uri_get_userinfo(uri);
    ok = ok ? read_query(client, evhttp_uri_get_query(uri) ?: "", error)
            : sk_fail(
                  error, SK_STATE_BAD_VALUE,
                  "the URL of an Iceberg catalog is http[s]://HOST[:PORT][/PATH], with no user or password");
    if (uri)
        evhttp_uri_free(uri);
    size_t length = strcspn(url, "?#");
    while (length > 0 && url[length - 1] == '/')
        length--;
    client->base = sk_arena_text_n(client->arena, url, length);
    return ok;
}

sk_rest_client *sk_rest_client_create(const char *url, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_rest_client *client = SK_NEW(arena, sk_rest_client);
    *client = (sk_rest_client){arena, .credential = variable(arena, "SKEIN_ICEBERG_CREDENTIAL"),
                               .scope = variable(arena, "SKEIN_ICEBERG_SCOPE") ?: "catalog"};
    pthread_mutex_init(&client->lock, NULL);
    if (!read_url(client, url, error)) {
        sk_rest_client_destroy(client);
        return NULL;
    }
    client->token_url = variable(arena, "SKEIN_ICEBERG_TOKEN_URL")
                            ?: sk_arena_format(arena, "%s/v1/oauth/tokens", client->base);
    client->token = sk_copy_text(variable(arena, "SKEIN_ICEBERG_TOKEN"));
    return client;
}

void sk_rest_client_destroy(sk_rest_client *client) {
    if (!client)
        return;
    free(client->token);
    free(client->root);
    pthread_mutex_destroy(&client->lock);
    sk_arena_destroy(client->arena);
}

/* ---- Requests ---- */

static bool fail_refused(const char *who, int status, const json_t *reply, sk_error *error) {
    const json_t *problem = json_object_get(reply, "error");
    const char *reason = json_string_value(problem) ?: sk_member_text(problem, "message");
    bool denied = status == STATUS_UNAUTHORIZED || status == STATUS_FORBIDDEN;
    sk_fail(error, denied ? SK_STATE_FORBIDDEN : SK_STATE_IO, "%s answered %d%s%.500s", who, status,
            reason ? ": " : "", reason ?: "");
    return denied &&
           sk_hint(error, "Check SKEIN_ICEBERG_CREDENTIAL or SKEIN_ICEBERG_TOKEN on the coordinator.");
}

static json_t *exchange(const sk_http_request *request, const char *who, int *status, sk_error *error) {
    sk_http_reply reply = {0};
    bool replied = sk_http_send(request, &reply, error);
    *status = replied ? reply.status : 0;
    json_t *json = reply.body.size ? json_loadb(reply.body.data, reply.body.size, 0, NULL) : json_object();
    sk_http_reply_free(&reply);
    if (*status / 100 == 2 && json_is_object(json))
        return json;
    if (*status / 100 == 2)
        sk_fail(error, SK_STATE_IO, "the reply of %s is not a JSON object", who);
    else if (replied)
        fail_refused(who, *status, json, error);
    json_decref(json);
    return NULL;
}

static json_t *send_to(sk_arena *arena, const char *url, const char *token, sk_rest_call *call,
                       sk_error *error) {
    char *body = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    sk_http_request request = {call->method, url, .body = {(const uint8_t *)body, body ? strlen(body) : 0},
                               .once = call->method != NULL};
    SK_PUSH(arena, request.headers, "X-Iceberg-Access-Delegation: vended-credentials");
    if (body)
        SK_PUSH(arena, request.headers, "Content-Type: application/json");
    if (token)
        SK_PUSH(arena, request.headers, sk_arena_format(arena, "Authorization: Bearer %s", token));
    json_t *reply = exchange(&request, "the Iceberg catalog", &call->status, error);
    free(body);
    return reply;
}

static void add_form_field(sk_buffer *form, const char *name, const char *value) {
    sk_buffer_format(form, "&%s=", name);
    sk_buffer_add_url_encoded(form, value);
}

static time_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec;
}

static bool fetch_token(sk_rest_client *client, sk_arena *arena, sk_error *error) {
    const char *colon = strchr(client->credential, ':');
    sk_buffer form = {0};
    sk_buffer_add_text(&form, "grant_type=client_credentials");
    if (colon)
        add_form_field(&form, "client_id",
                       sk_arena_text_n(arena, client->credential, (size_t)(colon - client->credential)));
    add_form_field(&form, "client_secret", colon ? colon + 1 : client->credential);
    add_form_field(&form, "scope", client->scope);
    sk_http_request request = {"POST", client->token_url, .body = {(const uint8_t *)form.data, form.size}};
    SK_PUSH(arena, request.headers, "Content-Type: application/x-www-form-urlencoded");
    int status;
    json_t *reply = exchange(&request, "the Iceberg catalog's OAuth2 server", &status, error);
    sk_buffer_free(&form);
    if (!reply)
        return false;
    free(client->token);
    client->token = sk_copy_text(sk_member_text(reply, "access_token"));
    client->renew_at =
        now() + (time_t)((uint32_t)sk_member_count(reply, "expires_in") ?: DEFAULT_TOKEN_SECONDS) / 2;
    json_decref(reply);
    return client->token ||
           sk_fail(error, SK_STATE_IO, "the Iceberg catalog's OAuth2 server gave no access_token");
}

static const char *configured(const json_t *configuration, const char *key) {
    return sk_member_text(json_object_get(configuration, "overrides"), key)
               ?: sk_member_text(json_object_get(configuration, "defaults"), key);
}

static bool fetch_configuration(sk_rest_client *client, sk_arena *arena, sk_error *error) {
    sk_buffer url = {0};
    sk_buffer_format(&url, "%s/v1/config%s", client->base, client->warehouse ? "?warehouse=" : "");
    sk_buffer_add_url_encoded(&url, client->warehouse ?: "");
    json_t *reply = send_to(arena, sk_buffer_finish(&url, arena), client->token, &(sk_rest_call){0}, error);
    if (!reply)
        return false;
    const char *prefix = client->prefix ?: configured(reply, "prefix") ?: "";
    client->root = sk_format("%s/v1/%s%s", client->base, prefix, *prefix ? "/" : "");
    json_decref(reply);
    return true;
}

/* Gives a token other than `refused`, if it can get one, and the URL of a path. */
static const char *prepare(sk_rest_client *client, sk_arena *arena, const char *path, const char *refused,
                           const char **token, sk_error *error) {
    pthread_mutex_lock(&client->lock);
    bool stale =
        !client->token || now() >= client->renew_at || (refused && strcmp(refused, client->token) == 0);
    bool ok = (!stale || !client->credential || fetch_token(client, arena, error)) &&
              (!client->token || !strpbrk(client->token, "\r\n") ||
               sk_fail(error, SK_STATE_BAD_VALUE, "the Iceberg catalog's token has a line break")) &&
              (client->root || fetch_configuration(client, arena, error));
    *token = sk_arena_text(arena, client->token);
    const char *url = ok ? sk_arena_format(arena, "%s%s", client->root, path) : NULL;
    pthread_mutex_unlock(&client->lock);
    return url;
}

json_t *sk_rest_send(sk_rest_client *client, sk_rest_call *call, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    json_t *reply = NULL;
    const char *token = NULL;
    for (int attempt = 0; attempt < 2; attempt++) {
        call->status = 0;
        const char *url = prepare(client, arena, call->path, token, &token, error);
        reply = url ? send_to(arena, url, token, call, error) : NULL;
        if (!client->credential ||
            (call->status != STATUS_UNAUTHORIZED && call->status != STATUS_TOKEN_EXPIRED))
            break;
    }
    sk_arena_destroy(arena);
    return reply;
}
