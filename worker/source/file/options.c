#include "worker/source/file/options.h"

#include <string.h>
#include <strings.h>

static bool is_text(const json_t *value) {
    return json_is_string(value);
}

static bool is_flag(const json_t *value) {
    return json_is_boolean(value);
}

static bool is_count(const json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool is_delimiter(const json_t *value) {
    return json_string_length(value) == 1 && !strchr("\"\r\n", *json_string_value(value));
}

static bool is_object(const json_t *value) {
    return json_is_object(value);
}

/* An option has a test, or else a list of choices. */
static const struct {
    const char *name;
    const char *expected;
    bool (*is_valid)(const json_t *value);
    const char *choices[4];
} known_options[] = {
    {"columns", "an object of names and types", is_object},
    {"date_order", "\"dmy\" or \"mdy\"", .choices = {"dmy", "mdy"}},
    {"decimal", "\".\" or \",\"", .choices = {".", ","}},
    {"delimiter", "one character", is_delimiter},
    {"encoding", "the name of an encoding", is_text},
    {"escape", "a quote or a backslash", .choices = {"\"", "'", "\\"}},
    {"footer", "a number of rows", is_count},
    {"format", "\"csv\", \"json\" or \"parquet\"", .choices = {"csv", "json", "parquet"}},
    {"header", "true or false", is_flag},
    {"null", "a string", is_text},
    {"quote", "a double quote, a single quote, or empty", .choices = {"\"", "'", ""}},
    {"skip", "a number of rows", is_count},
};

static bool is_valid_option(size_t option, const json_t *value) {
    for (const char *const *choice = known_options[option].choices; *choice && json_is_string(value);
         choice++)
        if (strcmp(*choice, json_string_value(value)) == 0)
            return true;
    return known_options[option].is_valid && known_options[option].is_valid(value);
}

static bool check_columns(const json_t *options, sk_error *error) {
    const char *name;
    const json_t *sql;
    json_object_foreach (json_object_get(options, "columns"), name, sql) {
        const sk_type *type = sk_type_parse(json_is_string(sql) ? json_string_value(sql) : "", error);
        if (!type || sk_type_complete(type) != type || sk_type_has_unnamed_struct(type) || !*name)
            return sk_fail(error, SK_STATE_BAD_VALUE,
                           "column \"%s\" in " SK_OPTIONS_FILE " needs a SQL type, such as \"DOUBLE\"", name);
        if (sk_declared_type(options, name) != type)
            return sk_fail(error, SK_STATE_BAD_VALUE, "column \"%s\" is in " SK_OPTIONS_FILE " twice", name);
    }
    return true;
}

bool sk_options_check(const json_t *options, sk_error *error) {
    if (json_is_string(options))
        return sk_fail(error, SK_STATE_BAD_VALUE, SK_OPTIONS_FILE " is malformed: %s",
                       json_string_value(options));
    if (options && !json_is_object(options))
        return sk_fail(error, SK_STATE_BAD_VALUE,
                       "the table's entry in " SK_OPTIONS_FILE " is not an object");
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)options, name, value) {
        size_t option = 0;
        while (option < SK_COUNT(known_options) && strcmp(known_options[option].name, name) != 0)
            option++;
        if (option == SK_COUNT(known_options))
            return sk_fail(error, SK_STATE_BAD_VALUE, SK_OPTIONS_FILE " has the unknown option \"%s\"", name);
        if (!is_valid_option(option, value))
            return sk_fail(error, SK_STATE_BAD_VALUE, "\"%s\" in " SK_OPTIONS_FILE " must be %s", name,
                           known_options[option].expected);
    }
    return check_columns(options, error);
}

const sk_type *sk_declared_type(const json_t *options, const char *column) {
    const char *name;
    const json_t *sql;
    json_object_foreach (json_object_get(options, "columns"), name, sql)
        if (strcasecmp(name, column) == 0 && json_is_string(sql))
            return sk_type_parse(json_string_value(sql), &(sk_error){0});
    return NULL;
}

void sk_declare_columns(const json_t *options, json_t *columns) {
    const char *name;
    json_t *sql;
    json_object_foreach (json_object_get(options, "columns"), name, sql) {
        size_t i = 0;
        while (i < json_array_size(columns) &&
               strcasecmp(sk_member_text(json_array_get(columns, i), "name"), name) != 0)
            i++;
        if (i == json_array_size(columns))
            json_array_append_new(
                columns, json_pack("{ss ss}", "name", name, "type", sk_type_plain(SK_KIND_UNKNOWN)->sql));
        json_object_set_new(json_array_get(columns, i), "declared", json_string(json_string_value(sql)));
    }
}
