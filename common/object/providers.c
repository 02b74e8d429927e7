#include "common/object/providers.h"

#include "common/object/profile.h"
#include "common/object/xml.h"
#include "skein/file.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATE_NO_LOGIN "28000"
#define INSTANCE_SERVICE "http://169.254.169.254"
#define CONTAINER_SERVICE "http://169.254.170.2"

enum {
    REPLY_LIMIT = 1 << 20,
    LONGEST_ROLE_CHAIN = 8,
    SHORTEST_SECRET = 6
};

void sk_aws_keys_sign(sk_arena *arena, const sk_aws_keys *keys, const char *region, const char *service,
                      sk_http_request *request) {
    if (!keys->access_key)
        return;
    request->aws_scope = sk_arena_format(arena, "%s:%s", region, service);
    request->access_key = keys->access_key;
    request->secret_key = keys->secret_key;
    if (keys->session_token)
        SK_PUSH(arena, request->headers,
                sk_arena_format(arena, "x-amz-security-token: %s", keys->session_token));
}

bool sk_aws_keys_hide(const sk_aws_keys *keys, sk_error *error) {
    const char *secrets[] = {keys->session_token, keys->secret_key, keys->access_key};
    for (size_t i = 0; i < SK_COUNT(secrets); i++) {
        if (!secrets[i] || strlen(secrets[i]) < SHORTEST_SECRET)
            continue;
        /* A long token may have been cut short with the message, so its beginning is enough. */
        size_t beginning = strnlen(secrets[i], 32);
        for (char *at; (at = memmem(error->message, strlen(error->message), secrets[i], beginning)) != NULL &&
                       *at != '*';)
            memset(at, '*', strnlen(at, strlen(secrets[i])));
    }
    return false;
}

static bool check_keys(const sk_aws_keys *keys, sk_error *error) {
    return (keys->access_key && *keys->access_key && keys->secret_key && *keys->secret_key) ||
           sk_fail(error, STATE_NO_LOGIN, "%s gave no access key or no secret key", keys->origin);
}

static bool read_expiry(const char *text, sk_aws_keys *keys, sk_error *error) {
    return !text || sk_parse_iso_time(text, &keys->expires) ||
           sk_fail(error, STATE_NO_LOGIN, "%s gave an expiry that is not a time", keys->origin);
}

static const char *member(sk_arena *arena, const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text && *text ? sk_arena_text(arena, text) : NULL;
}

static bool read_json_keys(sk_arena *arena, const char *text, sk_aws_keys *keys, sk_error *error) {
    json_t *object = json_loads(text, 0, NULL);
    keys->access_key = member(arena, object, "AccessKeyId");
    keys->secret_key = member(arena, object, "SecretAccessKey");
    keys->session_token = member(arena, object, json_object_get(object, "Token") ? "Token" : "SessionToken");
    const char *expiry = member(arena, object, "Expiration");
    json_decref(object);
    return check_keys(keys, error) && read_expiry(expiry, keys, error);
}

static const char *read_token(sk_arena *arena, const char *path, sk_error *error) {
    sk_buffer content = {0};
    bool ok = sk_file_read(path, REPLY_LIMIT, &content, error);
    char *token = sk_buffer_finish(&content, arena);
    token[strcspn(token, "\r\n")] = '\0';
    return ok ? token : NULL;
}

/* ---- Roles, through STS ---- */

typedef struct {
    const char *arn;
    const char *session_name;
    const char *external_id;
    const char *token_file; /* a web identity; otherwise the request is signed with other keys */
} role;

static void add_field(sk_buffer *form, const char *name, const char *value) {
    if (!value)
        return;
    sk_buffer_format(form, "&%s=", name);
    sk_buffer_add_url_encoded(form, value);
}

static bool read_sts_reply(sk_arena *arena, const sk_http_reply *reply, sk_aws_keys *keys, sk_error *error) {
    const sk_xml *root = sk_xml_parse(arena, &reply->body, error);
    if (reply->status != 200) {
        const char *code = sk_xml_text(root, "Code");
        const char *message = sk_xml_text(root, "Message");
        return sk_fail(error, STATE_NO_LOGIN, "STS answered %d %s: %s", reply->status, code ? code : "",
                       message ? message : "no reason given");
    }
    keys->access_key = sk_xml_text(root, "AccessKeyId");
    keys->secret_key = sk_xml_text(root, "SecretAccessKey");
    keys->session_token = sk_xml_text(root, "SessionToken");
    return check_keys(keys, error) && read_expiry(sk_xml_text(root, "Expiration"), keys, error);
}

/* `keys` are replaced by the role's. */
static bool assume_role(sk_arena *arena, role wanted, sk_aws_keys *keys, sk_error *error) {
    const sk_aws_settings *settings = sk_aws_settings_get(error);
    const char *token = wanted.token_file ? read_token(arena, wanted.token_file, error) : NULL;
    if (!settings || (wanted.token_file && !token))
        return false;
    sk_buffer form = {0};
    sk_buffer_format(&form, "Version=2011-06-15&Action=AssumeRole%s", token ? "WithWebIdentity" : "");
    add_field(&form, "RoleArn", wanted.arn);
    add_field(&form, "RoleSessionName", wanted.session_name ? wanted.session_name : "skein");
    add_field(&form, "ExternalId", wanted.external_id);
    add_field(&form, "WebIdentityToken", token);
    sk_http_request request = {
        "POST",
        settings->sts_endpoint,
        .body = {(const uint8_t *)form.data, form.size},
        .limit = REPLY_LIMIT,
        .attempts = settings->attempts,
        .ca_bundle = settings->ca_bundle,
    };
    if (!request.url)
        request.url =
            sk_arena_format(arena, "https://sts.%s.%s/", settings->region, sk_aws_domain(settings->region));
    SK_PUSH(arena, request.headers, "Content-Type: application/x-www-form-urlencoded");
    sk_aws_keys sent = token ? (sk_aws_keys){.session_token = token} : *keys;
    sk_aws_keys_sign(arena, &sent, settings->region, "sts", &request);

    *keys = (sk_aws_keys){sk_arena_format(arena, "the role %s", wanted.arn)};
    sk_http_reply reply = {0};
    bool ok = (sk_http_send(&request, &reply, error) && read_sts_reply(arena, &reply, keys, error)) ||
              sk_fail(error, error->sqlstate, "cannot assume the role %s: %s", wanted.arn, error->message);
    sk_http_reply_free(&reply);
    sk_buffer_free(&form);
    return ok || sk_aws_keys_hide(&sent, error);
}

/* ---- Providers. Each succeeds, leaving no keys, if it is not configured. ---- */

static bool from_environment(sk_arena *arena, sk_aws_keys *keys, sk_error *error) {
    (void)arena;
    *keys = (sk_aws_keys){"the environment", sk_environment("AWS_ACCESS_KEY_ID"),
                          sk_environment("AWS_SECRET_ACCESS_KEY"), sk_environment("AWS_SESSION_TOKEN")};
    return !keys->access_key == !keys->secret_key ||
           sk_fail(error, STATE_NO_LOGIN, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
}

static bool from_web_identity(sk_arena *arena, sk_aws_keys *keys, sk_error *error) {
    role wanted = {sk_environment("AWS_ROLE_ARN"), sk_environment("AWS_ROLE_SESSION_NAME"),
                   .token_file = sk_environment("AWS_WEB_IDENTITY_TOKEN_FILE")};
    if (wanted.token_file && !wanted.arn)
        return sk_fail(error, STATE_NO_LOGIN, "AWS_WEB_IDENTITY_TOKEN_FILE is set, and AWS_ROLE_ARN is not");
    return !wanted.token_file || assume_role(arena, wanted, keys, error);
}

/* The body of a 200 reply from a service of the host, or NULL. `status` is 0 if there was no reply. */
static const char *ask_nearby(sk_arena *arena, sk_http_request request, const char *header, int *status,
                              sk_error *error) {
    request.nearby = true;
    request.limit = REPLY_LIMIT;
    if (header)
        SK_PUSH(arena, request.headers, header);
    sk_http_reply reply = {0};
    *status = sk_http_send(&request, &reply, error) ? reply.status : 0;
    const char *body = *status == 200 ? sk_buffer_finish(&reply.body, arena) : NULL;
    if (*status && !body)
        sk_fail(error, STATE_NO_LOGIN, "the service that gives out credentials answered %d", *status);
    sk_http_reply_free(&reply);
    return body;
}

/* The token and the keys travel in the clear over http, so that is allowed only within the host. */
static bool is_safe_container_url(sk_arena *arena, const char *url) {
    static const char *const agents[] = {"localhost", "169.254.170.2", "169.254.170.23", "[::1]",
                                         "[fd00:ec2::23]"};
    if (strncmp(url, "http://", 7) != 0)
        return strncmp(url, "https://", 8) == 0;
    char *host = sk_arena_text_n(arena, url + 7, strcspn(url + 7, "/?#"));
    char *port = strrchr(host, ':');
    if (port && port[1 + strspn(port + 1, "0123456789")] == '\0')
        *port = '\0';
    for (size_t i = 0; i < SK_COUNT(agents); i++)
        if (strcmp(host, agents[i]) == 0)
            return true;
    struct in_addr address;
    return inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool from_container(sk_arena *arena, sk_aws_keys *keys, sk_error *error) {
    const char *path = sk_environment("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = path ? sk_arena_format(arena, CONTAINER_SERVICE "%s", path)
                           : sk_environment("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (!url)
        return true;
    if (!is_safe_container_url(arena, url))
        return sk_fail(error, STATE_NO_LOGIN,
                       "AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, loopback or the container agent");
    const char *file = sk_environment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const char *token =
        file ? read_token(arena, file, error) : sk_environment("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (file && !token)
        return false;
    const char *header = token ? sk_arena_format(arena, "Authorization: %s", token) : NULL;
    int status;
    const char *body = ask_nearby(arena, (sk_http_request){.url = url}, header, &status, error);
    keys->origin = "the container's role";
    return body && read_json_keys(arena, body, keys, error);
}

static bool from_instance(sk_arena *arena, sk_aws_keys *keys, sk_error *error) {
    const char *disabled = sk_environment("AWS_EC2_METADATA_DISABLED");
    if (disabled && strcasecmp(disabled, "true") == 0)
        return true;
    const char *service = sk_environment("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    service = service ? service : INSTANCE_SERVICE;
    service = sk_arena_format(arena, "%s%slatest", service, service[strlen(service) - 1] == '/' ? "" : "/");

    /* No answer means that this is not an instance, and a refusal that it has only the older protocol. */
    int status;
    sk_http_request request = {"PUT", sk_arena_format(arena, "%s/api/token", service), .attempts = 2};
    const char *token =
        ask_nearby(arena, request, "X-aws-ec2-metadata-token-ttl-seconds: 300", &status, error);
    if (status == 0)
        return true;
    const char *header = token ? sk_arena_format(arena, "X-aws-ec2-metadata-token: %s", token) : NULL;
    const char *roles = sk_arena_format(arena, "%s/meta-data/iam/security-credentials/", service);
    const char *name = ask_nearby(arena, (sk_http_request){.url = roles}, header, &status, error);
    if (!name)
        return status >= 400 && status < 429; /* an instance without a role, or another cloud's */
    const char *url = sk_arena_format(arena, "%s%.*s", roles, (int)strcspn(name, "\r\n"), name);
    const char *body = ask_nearby(arena, (sk_http_request){.url = url}, header, &status, error);
    keys->origin = "the instance's role";
    return body && read_json_keys(arena, body, keys, error);
}

/* Its standard error is dropped, since it may hold secrets. */
static bool from_command(sk_arena *arena, const char *command, sk_aws_keys *keys, sk_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return sk_fail_system(error, "cannot run the profile's credential_process");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = {"timeout", "--signal=KILL", "30", "sh", "-c", sk_arena_text(arena, command), NULL};
    pid_t child;
    bool spawned = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    sk_buffer output = {0};
    for (ssize_t got = 1; got > 0 && output.size < REPLY_LIMIT; output.size += (size_t)SK_MAX(got, 0))
        got = TEMP_FAILURE_RETRY(read(ends[0], sk_buffer_reserve(&output, 4096), 4096));
    close(ends[0]);
    int status = -1;
    if (spawned)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    const char *text = sk_buffer_finish(&output, arena);
    keys->origin = "the profile's credential_process";
    return status == 0 ? read_json_keys(arena, text, keys, error)
                       : sk_fail(error, STATE_NO_LOGIN, "%s failed", keys->origin);
}

static bool from_profile_keys(sk_arena *arena, const sk_profile *profile, sk_aws_keys *keys,
                              sk_error *error) {
    *keys = (sk_aws_keys){"the AWS profile", sk_profile_value(profile, "aws_access_key_id"),
                          sk_profile_value(profile, "aws_secret_access_key"),
                          sk_profile_value(profile, "aws_session_token")};
    if (keys->access_key || keys->secret_key)
        return check_keys(keys, error);
    const char *command = sk_profile_value(profile, "credential_process");
    if (command)
        return from_command(arena, command, keys, error);
    if (!sk_profile_value(profile, "sso_session") && !sk_profile_value(profile, "sso_start_url"))
        return true;
    sk_fail(error, SK_STATE_UNSUPPORTED, "the AWS profile uses single sign-on, which is not supported");
    return sk_hint(
        error, "Use a profile with: credential_process = aws configure export-credentials --profile NAME");
}

static bool from_credential_source(sk_arena *arena, const char *source, sk_aws_keys *keys, sk_error *error) {
    if (source && strcasecmp(source, "Environment") == 0)
        return from_environment(arena, keys, error);
    if (source && strcasecmp(source, "EcsContainer") == 0)
        return from_container(arena, keys, error);
    return !source || strcasecmp(source, "Ec2InstanceMetadata") != 0 || from_instance(arena, keys, error);
}

static bool from_named_profile(sk_arena *arena, const char *name, size_t depth, sk_aws_keys *keys,
                               sk_error *error) {
    sk_profile profile;
    if (depth > LONGEST_ROLE_CHAIN)
        return sk_fail(error, STATE_NO_LOGIN, "the AWS profile \"%s\" is its own source_profile", name);
    if (!sk_profile_load(arena, name, &profile, error))
        return false;
    role wanted = {sk_profile_value(&profile, "role_arn"), sk_profile_value(&profile, "role_session_name"),
                   sk_profile_value(&profile, "external_id"),
                   sk_profile_value(&profile, "web_identity_token_file")};
    /* A source profile's own keys come before its role, which lets a profile name itself as the source. */
    if (!wanted.arn || (depth > 0 && sk_profile_value(&profile, "aws_access_key_id")))
        return from_profile_keys(arena, &profile, keys, error);
    if (wanted.token_file)
        return assume_role(arena, wanted, keys, error);
    const char *source = sk_profile_value(&profile, "source_profile");
    if (source ? !from_named_profile(arena, source, depth + 1, keys, error)
               : !from_credential_source(arena, sk_profile_value(&profile, "credential_source"), keys, error))
        return false;
    return keys->access_key
               ? assume_role(arena, wanted, keys, error)
               : sk_fail(error, STATE_NO_LOGIN, "no credentials to assume the role %s with", wanted.arn);
}

static bool from_profile(sk_arena *arena, sk_aws_keys *keys, sk_error *error) {
    return from_named_profile(arena, NULL, 0, keys, error);
}

bool sk_aws_keys_find(sk_arena *arena, sk_aws_keys *keys, sk_error *error) {
    static bool (*const providers[])(sk_arena *, sk_aws_keys *, sk_error *) = {
        from_environment, from_web_identity, from_profile, from_container, from_instance,
    };
    *keys = (sk_aws_keys){0};
    for (size_t i = 0; i < SK_COUNT(providers) && !keys->access_key; i++)
        if (!providers[i](arena, keys, error))
            return false;
    return true;
}
