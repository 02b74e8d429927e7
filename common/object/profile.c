#include "common/object/profile.h"

#include "skein/file.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FILE_LIMIT = 16 << 20
};

const char *sk_environment(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

const char *sk_profile_value(const sk_profile *profile, const char *name) {
    const char *value = NULL;
    SK_EACH (setting, profile->settings)
        if (strcasecmp(setting->name, name) == 0)
            value = setting->value;
    return value && *value ? value : NULL;
}

static char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

void sk_profile_parse(sk_arena *arena, char *text, const char *section, sk_profile *profile) {
    bool inside = false;
    const char *parent = NULL; /* a setting with no value, under which indented ones are nested */
    size_t parent_indent = 0;
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        size_t indent = strspn(line, " \t");
        line = trim(line);
        char *equals = strchr(line, '=');
        if (*line == '[') {
            line[strcspn(line, "]")] = '\0';
            inside = strcmp(trim(line + 1), section) == 0;
            profile->found |= inside;
            parent = NULL;
        } else if (inside && equals && *line != '#' && *line != ';') {
            *equals = '\0';
            sk_profile_setting setting = {sk_arena_text(arena, trim(line)),
                                          sk_arena_text(arena, trim(equals + 1))};
            if (parent && indent > parent_indent) {
                setting.name = sk_arena_format(arena, "%s.%s", parent, setting.name);
            } else {
                parent = *setting.value ? NULL : setting.name;
                parent_indent = indent;
            }
            SK_PUSH(arena, profile->settings, setting);
        }
    }
}

static bool read_section(sk_arena *arena, const char *variable, const char *file, const char *section,
                         sk_profile *profile, sk_error *error) {
    const char *path = sk_environment(variable);
    const char *home = sk_environment("HOME");
    if (home && (!path || strncmp(path, "~/", 2) == 0))
        path = path ? sk_arena_format(arena, "%s%s", home, path + 1)
                    : sk_arena_format(arena, "%s/.aws/%s", home, file);
    if (!path || !sk_file_exists(path))
        return true;
    sk_buffer content = {0};
    bool ok = sk_file_read(path, FILE_LIMIT, &content, error);
    char *text = sk_buffer_take(&content);
    if (ok)
        sk_profile_parse(arena, text, section, profile);
    free(text);
    return ok;
}

static bool read_config(sk_arena *arena, const char *section, sk_profile *profile, sk_error *error) {
    return read_section(arena, "AWS_CONFIG_FILE", "config", section, profile, error);
}

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

bool sk_profile_load(sk_arena *arena, const char *name, sk_profile *profile, sk_error *error) {
    name = either(name, either(sk_environment("AWS_PROFILE"), "default"));
    bool is_default = strcmp(name, "default") == 0;
    *profile = (sk_profile){0};
    if ((is_default && !read_config(arena, name, profile, error)) ||
        !read_config(arena, sk_arena_format(arena, "profile %s", name), profile, error) ||
        !read_section(arena, "AWS_SHARED_CREDENTIALS_FILE", "credentials", name, profile, error))
        return false;
    return profile->found || is_default ||
           sk_fail(error, SK_STATE_BAD_VALUE, "the AWS profile \"%s\" is in neither of AWS's files", name);
}

/* ---- The process's settings ---- */

static struct {
    pthread_once_t once;
    sk_arena *arena;
    sk_aws_settings settings;
    sk_error error;
} process = {PTHREAD_ONCE_INIT};

bool sk_is_region(const char *text) {
    return *text &&
           text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")] == '\0';
}

const char *sk_aws_domain(const char *region) {
    return strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
}

static const char *find_endpoint(const char *variable, const sk_profile *profile, const sk_profile *services,
                                 const char *setting) {
    const char *url = either(sk_environment(variable), sk_environment("AWS_ENDPOINT_URL"));
    return either(url,
                  either(sk_profile_value(services, setting), sk_profile_value(profile, "endpoint_url")));
}

static bool read_settings(sk_arena *arena, sk_aws_settings *settings, sk_error *error) {
    sk_profile profile;
    sk_profile services = {0};
    if (!sk_profile_load(arena, NULL, &profile, error))
        return false;
    const char *section = sk_profile_value(&profile, "services");
    if (section && !read_config(arena, sk_arena_format(arena, "services %s", section), &services, error))
        return false;
    const char *attempts =
        either(sk_environment("AWS_MAX_ATTEMPTS"), sk_profile_value(&profile, "max_attempts"));
    *settings = (sk_aws_settings){
        .endpoint = find_endpoint("AWS_ENDPOINT_URL_S3", &profile, &services, "s3.endpoint_url"),
        .sts_endpoint = find_endpoint("AWS_ENDPOINT_URL_STS", &profile, &services, "sts.endpoint_url"),
        .region = either(either(sk_environment("AWS_REGION"), sk_environment("AWS_DEFAULT_REGION")),
                         either(sk_profile_value(&profile, "region"), "us-east-1")),
        .addressing = either(sk_environment("SKEIN_S3_ADDRESSING"),
                             either(sk_profile_value(&profile, "s3.addressing_style"), "auto")),
        .ca_bundle = either(sk_environment("AWS_CA_BUNDLE"), sk_profile_value(&profile, "ca_bundle")),
        .attempts = attempts ? (uint32_t)strtoul(attempts, NULL, 10) : 0,
    };
    return true;
}

static void read_process_settings(void) {
    process.arena = sk_arena_create();
    read_settings(process.arena, &process.settings, &process.error);
}

const sk_aws_settings *sk_aws_settings_get(sk_error *error) {
    pthread_once(&process.once, read_process_settings);
    if (process.error.kind == SK_ERROR_NONE)
        return &process.settings;
    *error = process.error;
    return NULL;
}
