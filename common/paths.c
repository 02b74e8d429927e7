#include "skein/paths.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *extension;
    const char *format;
} extensions[] = {
    {".parquet", "parquet"}, {".csv", "csv"},    {".tsv", "csv"},
    {".json", "json"},       {".jsonl", "json"}, {".ndjson", "json"},
};

static const char *const compressions[] = {".gz", ".zst"};

/* Files that hold no rows, and files that some program is still writing. */
static const char *const ignored_files[] = {
    "readme", "readme[.-]*", "licen[cs]e", "licen[cs]e[.-]*", "*.md",         "*.rst",       "*.html",
    "*.pdf",  "*.png",       "*.jpg",      "*.jpeg",          "*.svg",        "*.ipynb",     "*.py",
    "*.sh",   "*.sql",       "*.yaml",     "*.yml",           "*.toml",       "*.ini",       "thumbs.db",
    "*.crc",  "*.md5",       "*.sha1",     "*.sha256",        "*.lock",       "*.metadata",  "*_$folder$",
    "*.tmp",  "*.part",      "*.partial",  "*.crdownload",    "*.inprogress", "*._copying_",
};

/* Paths below a table's folder. Each of these formats keeps files that are no longer part of the table. */
static const struct {
    const char *pattern;
    const char *format;
} lakes[] = {
    {"*/_delta_log", "Delta"},
    {"*/metadata/*.metadata.json", "Iceberg"},
    {"*/metadata/*.metadata.json.gz", "Iceberg"},
    {"*/.hoodie", "Hudi"},
};

static bool take_suffix(const char *name, size_t *length, const char *suffix) {
    size_t size = strlen(suffix);
    bool found = *length > size && strncasecmp(name + *length - size, suffix, size) == 0;
    *length -= found ? size : 0;
    return found;
}

/* The format that a name's extension stands for, or NULL. `stem` gets the length of what precedes it. */
static const char *format_of(const char *name, size_t *stem) {
    size_t length = *stem = strlen(name);
    for (size_t i = 0; i < SK_COUNT(compressions) && length == *stem; i++)
        take_suffix(name, &length, compressions[i]);
    for (size_t i = 0; i < SK_COUNT(extensions); i++) {
        if (take_suffix(name, &length, extensions[i].extension)) {
            *stem = length;
            return extensions[i].format;
        }
    }
    return NULL;
}

/* ~$ begins the lock file that Excel keeps beside an open file. _year=2024 is a partition like any other. */
static bool is_hidden(const char *name, bool may_be_partition) {
    return *name == '.' || strncmp(name, "~$", 2) == 0 ||
           (*name == '_' && !(may_be_partition && strchr(name, '=')));
}

static bool is_ignored_file(const char *name) {
    for (size_t i = 0; i < SK_COUNT(ignored_files); i++)
        if (fnmatch(ignored_files[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static const char *lake_shown_by(const char *path) {
    for (size_t i = 0; i < SK_COUNT(lakes); i++)
        if (fnmatch(lakes[i].pattern, path, 0) == 0)
            return lakes[i].format;
    return NULL;
}

sk_path_meaning sk_classify_path(sk_arena *arena, const char *path, bool is_folder) {
    size_t stem;
    const char *name = sk_arena_text_n(arena, path, strcspn(path, "/"));
    const char *format = format_of(name, &stem);
    const char *table = sk_arena_text_n(arena, name, stem);
    if (is_hidden(name, false))
        return (sk_path_meaning){SK_ROLE_IGNORED};

    const char *end = path + strlen(name);
    bool inside = *end != '\0';
    while (*end) {
        name = sk_arena_text_n(arena, end + 1, strcspn(end + 1, "/"));
        end += 1 + strlen(name);
        const char *lake = lake_shown_by(sk_arena_text_n(arena, path, (size_t)(end - path)));
        if (lake)
            return (sk_path_meaning){SK_ROLE_LAKE, table, lake,
                                     sk_arena_format(arena,
                                                     "it belongs to the log of a table in the %s format, "
                                                     "whose folder cannot be read as plain files",
                                                     lake)};
        if (is_hidden(name, is_folder || *end))
            return (sk_path_meaning){SK_ROLE_IGNORED};
        format = format_of(name, &stem);
    }
    if (is_folder)
        return (sk_path_meaning){SK_ROLE_FOLDER, table};
    if (!format && (!inside || is_ignored_file(name)))
        return (sk_path_meaning){SK_ROLE_IGNORED};
    return (sk_path_meaning){SK_ROLE_DATA, table, format ? format : "other"};
}

json_t *sk_table_options_parse(sk_bytes text) {
    json_error_t problem;
    json_t *options =
        json_loadb(text.size ? (const char *)text.data : "", text.size, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(options))
        return options;
    /* The problem quotes the file, which need not be UTF-8. */
    json_t *cause = options ? json_string("it is not an object")
                            : json_sprintf("line %d: %s", problem.line, problem.text);
    json_decref(options);
    return cause ? cause : json_sprintf("line %d is not UTF-8", problem.line);
}

const json_t *sk_table_options_find(json_t *options, const char *table) {
    const char *name;
    const json_t *entry;
    json_object_foreach (options, name, entry)
        if (strcasecmp(name, table) == 0)
            return entry;
    return json_is_string(options) ? options : NULL;
}
