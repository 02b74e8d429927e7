#include "cli/options.h"

#include "skein/file.h"
#include "skein/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_COUNT = 1000000,
    LARGEST_PORT = 65535,
    LARGEST_CONFIG = 1 << 20
};

/* In order of precedence: an option takes all its values from the first origin that gives it. */
typedef enum {
    FROM_NOWHERE,
    FROM_FLAGS,
    FROM_ENVIRONMENT,
    FROM_FILE,
    FROM_DEFAULT
} origin;

typedef struct {
    sk_options *options;
    const sk_command *command;
    origin *origins; /* one for each entry of the table */
} option_reader;

static const struct {
    const char *name;
    unsigned commands;
} sections[] = {
    {"coordinator", SK_FOR_COORDINATOR | SK_FOR_STATE}, {"worker", SK_FOR_WORKER}, {"local", SK_FOR_LOCAL}};

#define EACH_OPTION(option) for (const sk_option *option = sk_option_table; option->name; option++)

static const sk_option *find_option(unsigned commands, const char *name) {
    EACH_OPTION(option) {
        if ((option->commands & commands) && strcmp(option->name, name) == 0)
            return option;
    }
    return NULL;
}

/* ---- Values ---- */

static bool is_choice(const char *choices, const char *value) {
    for (const char *choice = choices; *choice;) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && strncmp(choice, value, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    return false;
}

static bool read_number(const char *text, unsigned long greatest, uint32_t *number) {
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *number = (uint32_t)value;
    return isdigit((unsigned char)*text) && !*end && value <= greatest;
}

static bool is_address(const char *text) {
    const char *colon = strrchr(text, ':');
    uint32_t port;
    return colon && colon != text && read_number(colon + 1, LARGEST_PORT, &port);
}

/* Returns NULL, or what the value should have been. */
static const char *store(sk_options *options, const sk_option *option, const char *value) {
    void *field = (char *)options + option->offset;
    sk_error ignored;
    switch (option->kind) {
    case SK_OPTION_FLAG:
        *(bool *)field = is_choice("on|true|yes|1", value);
        return *(bool *)field || is_choice("off|false|no|0", value) ? NULL : "on or off";
    case SK_OPTION_COUNT:
        return read_number(value, LARGEST_COUNT, field) && *(uint32_t *)field ? NULL
                                                                              : "a number from 1 to 1000000";
    case SK_OPTION_SIZE:
        return sk_parse_size(value, field, &ignored) && *(uint64_t *)field ? NULL : "a size such as 4GB";
    case SK_OPTION_DURATION:
        return *value && !isdigit((unsigned char)value[strlen(value) - 1]) &&
                       sk_parse_duration(value, field) && *(uint64_t *)field
                   ? NULL
                   : "a time such as 90min, 12h or 30d";
    case SK_OPTION_ADDRESSES:
    case SK_OPTION_LIST:
        if (option->kind == SK_OPTION_ADDRESSES && !is_address(value))
            return option->placeholder;
        SK_PUSH(options->arena, *(sk_texts *)field, sk_arena_text(options->arena, value));
        return NULL;
    case SK_OPTION_ADDRESS:
        if (!is_address(value) && !(strcmp(value, "off") == 0 && is_choice(option->placeholder, value)))
            return option->placeholder;
        break;
    case SK_OPTION_CHOICE:
        if (!is_choice(option->placeholder, value))
            return option->placeholder;
        break;
    case SK_OPTION_TEXT:
        if (!*value)
            return option->placeholder;
        break;
    }
    *(const char **)field = sk_arena_text(options->arena, value);
    return NULL;
}

/* `place` names the option as the user wrote it. */
static bool give(option_reader *reader, const sk_option *option, origin from, const char *place,
                 const char *value, sk_error *error) {
    origin *first = &reader->origins[option - sk_option_table];
    if (*first != FROM_NOWHERE && *first != from)
        return true;
    *first = from;
    const char *expected = store(reader->options, option, value);
    return !expected || sk_fail(error, SK_STATE_BAD_VALUE, "%s takes %s, not \"%s\"", place, expected, value);
}

/* ---- Flags ---- */

/* SQL that opens with a comment also begins with two dashes, but then goes on with a space or has a line end.
 */
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && !isspace((unsigned char)word[strcspn(word, "= \t\r\n")]);
}

static const sk_option *find_flag(const sk_command *command, const char *flag) {
    if (flag[1] == '-')
        return find_option(command->bit, flag + 2);
    EACH_OPTION(option) {
        if ((option->commands & command->bit) && option->letter == flag[1] && !flag[2])
            return option;
    }
    return NULL;
}

static bool read_flags(option_reader *reader, char *const *words, sk_error *error) {
    sk_options *options = reader->options;
    bool ended = false;
    for (; *words; words++) {
        if (ended || !is_flag(*words)) {
            SK_PUSH(options->arena, options->operands, *words);
            continue;
        }
        ended = strcmp(*words, "--") == 0;
        if (ended)
            continue;
        size_t length = strcspn(*words, "=");
        const char *flag = sk_arena_text_n(options->arena, *words, length);
        const char *value = (*words)[length] ? *words + length + 1 : NULL;
        const sk_option *option = find_flag(reader->command, flag);
        if (!option)
            return sk_fail(error, SK_STATE_BAD_VALUE, "unknown option %s", flag);
        if (!value)
            value = option->kind == SK_OPTION_FLAG ? "on" : *++words;
        if (!value)
            return sk_fail(error, SK_STATE_BAD_VALUE, "%s needs a value: %s", flag, option->placeholder);
        if (!give(reader, option, FROM_FLAGS, flag, value, error))
            return false;
    }
    return true;
}

/* ---- The environment ---- */

static char *variable_name(const sk_option *option) {
    char *name = sk_format("SKEIN_%s", option->name);
    for (char *letter = name; *letter; letter++)
        *letter = *letter == '-' ? '_' : (char)toupper((unsigned char)*letter);
    return name;
}

static bool read_environment(option_reader *reader, sk_error *error) {
    EACH_OPTION(option) {
        if (!(option->commands & reader->command->bit) || option->flag_only)
            continue;
        char *name = variable_name(option);
        const char *value = getenv(name);
        bool read = !value || !*value || give(reader, option, FROM_ENVIRONMENT, name, value, error);
        free(name);
        if (!read)
            return false;
    }
    return true;
}

void sk_options_clear_environment(void) {
    EACH_OPTION(option) {
        char *name = variable_name(option);
        unsetenv(name);
        free(name);
    }
}

/* ---- The config file ---- */

static char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* `section` holds the commands that the following lines are for. */
static bool read_section(const char *line, const char *place, unsigned *section, sk_error *error) {
    for (size_t i = 0; i < SK_COUNT(sections); i++) {
        size_t length = strlen(sections[i].name);
        if (strncmp(line + 1, sections[i].name, length) == 0 && strcmp(line + 1 + length, "]") == 0) {
            *section = sections[i].commands;
            return true;
        }
    }
    return sk_fail(error, SK_STATE_BAD_VALUE, "%s: a section is [coordinator], [worker] or [local], not %s",
                   place, line);
}

static bool read_assignment(option_reader *reader, char *line, const char *place, unsigned section,
                            sk_error *error) {
    const char *name = trim(strsep(&line, "="));
    if (!line)
        return sk_fail(error, SK_STATE_BAD_VALUE, "%s: expected NAME = VALUE", place);
    const sk_option *option = find_option(section, name);
    if (!option)
        return sk_fail(error, SK_STATE_BAD_VALUE, "%s: unknown option %s", place, name);
    if (option->flag_only || option->offset == offsetof(sk_options, config))
        return sk_fail(error, SK_STATE_BAD_VALUE, "%s: %s cannot be given in a config file", place, name);
    option = find_option(section & reader->command->bit, name);
    place = sk_arena_format(reader->options->arena, "%s: %s", place, name);
    return !option || give(reader, option, FROM_FILE, place, trim(line), error);
}

static bool read_config(option_reader *reader, const char *path, sk_error *error) {
    sk_buffer content = {0};
    bool read = sk_file_read(path, LARGEST_CONFIG, &content, error);
    char *rest = sk_buffer_finish(&content, reader->options->arena);
    unsigned section = ~0U;
    for (unsigned number = 1; read && rest; number++) {
        char *line = trim(strsep(&rest, "\n"));
        const char *place = sk_arena_format(reader->options->arena, "%s:%u", path, number);
        if (*line == '[')
            read = read_section(line, place, &section, error);
        else if (*line && *line != '#')
            read = read_assignment(reader, line, place, section, error);
    }
    return read;
}

static bool read_defaults(option_reader *reader, sk_error *error) {
    EACH_OPTION(option) {
        if ((option->commands & reader->command->bit) && option->standard &&
            !give(reader, option, FROM_DEFAULT, option->name, option->standard, error))
            return false;
    }
    return true;
}

bool sk_options_read(sk_options *options, const sk_command *command, char *const *words, sk_error *error) {
    size_t count = 0;
    while (sk_option_table[count].name)
        count++;
    option_reader reader = {options, command, SK_NEW_ARRAY(options->arena, origin, count)};
    if (!read_flags(&reader, words, error))
        return false;
    if (options->help)
        return true;
    return read_environment(&reader, error) &&
           (!options->config || read_config(&reader, options->config, error)) &&
           read_defaults(&reader, error);
}
