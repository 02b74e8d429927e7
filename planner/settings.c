#include "skein/settings.h"

#include "planner/rules.h"
#include "skein/sketch.h"
#include "skein/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    NUMBER,
    SIZE,
    CHOICE,
    SWITCH,
    RULES
} value_kind;

typedef struct {
    const char *name;
    size_t offset;
    value_kind kind;
    uint64_t initial;
    const char *description;
    uint64_t least;
    uint64_t greatest;
    const char *choices[5];
} setting;

#define FIELD(name) "skein." #name, offsetof(sk_settings, name)

static const setting table[] = {
    {FIELD(partitions), NUMBER, 0, "The number of hash partitions; 0 chooses it.", .greatest = 4096},
    {FIELD(join_strategy), CHOICE, SK_JOIN_AUTO,
     "How to bring a join's sides together, wherever that is legal.",
     .choices = {"auto", "broadcast", "shuffle"}},
    {FIELD(cte_mode), CHOICE, SK_CTE_AUTO, "How readers get a shared CTE's rows, wherever that is legal.",
     .choices = {"auto", "colocated", "exchange", "inline"}},
    {FIELD(fallback), CHOICE, SK_FALLBACK_ALLOW,
     "Whether a query that cannot be distributed runs on one worker.", .choices = {"allow", "error"}},
    {FIELD(adaptive), SWITCH, 1, .description = "Plan the rest of a query again as its stages finish."},
    {FIELD(broadcast_threshold), SIZE, 32 << 20,
     .description = "The largest input that a join may broadcast."},
    {FIELD(collect_distinct_counts), SWITCH, 1, .description = "Sketch the keys of hash exchanges."},
    {FIELD(distinct_counts_precision), NUMBER, 12, "A sketch has two to this power registers.",
     .least = SK_SKETCH_LEAST_PRECISION, .greatest = SK_SKETCH_GREATEST_PRECISION},
    {FIELD(small_query_rows), NUMBER, 100000,
     "Work on fewer rows than this is kept on one worker where it can be.", .greatest = INT64_MAX},
    {FIELD(runtime_filters), SWITCH, 1,
     .description = "Filter a join's large side by the keys of its small side."},
    {FIELD(aligned_scans), SWITCH, 1,
     .description =
         "Divide shared tables that are clustered on a key by ranges of it, instead of shuffling."},
    {FIELD(scheduling), CHOICE, SK_SCHEDULING_AUTO,
     "Whether work moves to idle workers: when that pays, never, or at random, for testing.",
     .choices = {"auto", "fixed", "restless"}},
    {FIELD(prefetch), SWITCH, 1,
     .description = "Fetch an exchange's finished parts while the rest of it still runs."},
    {FIELD(disabled_rules), RULES, 0,
     .description = "The planner's rules to switch off, separated by commas."},
};

/* Spellings of a switch, off and on in turn. */
static const char *const switch_words[] = {"off", "on", "false", "true", "no", "yes", "0", "1", NULL};

static uint64_t *field(sk_settings *settings, const setting *entry) {
    return (uint64_t *)(void *)((char *)settings + entry->offset);
}

static const setting *find(const char *name, sk_error *error) {
    for (size_t i = 0; i < SK_COUNT(table); i++)
        if (strcasecmp(table[i].name, name) == 0)
            return &table[i];
    sk_fail(error, "42704", "unrecognized configuration parameter \"%s\"", name);
    return NULL;
}

static bool find_word(const char *const *words, const char *word, uint64_t *index) {
    for (*index = 0; words[*index] != NULL; ++*index)
        if (strcasecmp(words[*index], word) == 0)
            return true;
    return false;
}

static bool parse_rules(const char *text, uint64_t *rules) {
    *rules = 0;
    for (size_t length; (length = strcspn(text += strspn(text, ", "), ", ")) > 0; text += length) {
        size_t rule = 0;
        while (rule < SK_RULE_COUNT &&
               (strncasecmp(sk_rules[rule].name, text, length) != 0 || sk_rules[rule].name[length] != '\0'))
            rule++;
        if (rule == SK_RULE_COUNT)
            return false;
        *rules |= UINT64_C(1) << rule;
    }
    return true;
}

static void add_rule_names(sk_buffer *text, uint64_t rules, const char *first) {
    for (size_t rule = 0; rule < SK_RULE_COUNT; rule++)
        if (rules >> rule & 1U) {
            sk_buffer_format(text, "%s%s", first, sk_rules[rule].name);
            first = ", ";
        }
}

static bool parse(const setting *entry, const char *text, uint64_t *value, sk_error *error) {
    char *end;
    switch (entry->kind) {
    case NUMBER:
        *value = strtoull(text, &end, 10);
        return isdigit((unsigned char)text[0]) && *end == '\0' && *value >= entry->least &&
               *value <= entry->greatest;
    case SIZE:
        return sk_parse_size(text, value, error);
    case CHOICE:
        return find_word(entry->choices, text, value);
    case SWITCH:
        if (!find_word(switch_words, text, value))
            return false;
        *value %= 2;
        return true;
    case RULES:
        return parse_rules(text, value);
    }
    return false;
}

static bool reject(const setting *entry, const char *text, sk_error *error) {
    sk_buffer allowed = {0};
    if (entry->kind == NUMBER)
        sk_buffer_format(&allowed, "a number from %" PRIu64 " to %" PRIu64, entry->least, entry->greatest);
    else if (entry->kind == RULES)
        add_rule_names(&allowed, UINT64_MAX, "any of ");
    else if (entry->kind != CHOICE)
        sk_buffer_add_text(&allowed, entry->kind == SIZE ? "a size, such as 32MB" : "on or off");
    for (size_t i = 0; entry->choices[i] != NULL; i++)
        sk_buffer_format(&allowed, "%s%s", i == 0 ? "one of " : ", ", entry->choices[i]);
    sk_fail(error, SK_STATE_BAD_VALUE, "invalid value \"%s\" for %s: it takes %s", text, entry->name,
            sk_buffer_text(&allowed));
    sk_buffer_free(&allowed);
    return false;
}

sk_settings sk_settings_defaults(void) {
    sk_settings settings = {.time_zone = "UTC"};
    for (size_t i = 0; i < SK_COUNT(table); i++)
        *field(&settings, &table[i]) = table[i].initial;
    return settings;
}

bool sk_settings_set(sk_settings *settings, const char *name, const char *value, sk_error *error) {
    const setting *entry = find(name, error);
    if (entry == NULL)
        return false;
    uint64_t parsed = entry->initial;
    if (value != NULL && !parse(entry, value, &parsed, error))
        return reject(entry, value, error);
    *field(settings, entry) = parsed;
    return true;
}

bool sk_settings_show(const sk_settings *settings, const char *name, sk_buffer *value, sk_error *error) {
    const setting *entry = find(name, error);
    if (entry == NULL)
        return false;
    sk_settings copy = *settings;
    uint64_t number = *field(&copy, entry);
    if (entry->kind == NUMBER)
        sk_buffer_format(value, "%" PRIu64, number);
    else if (entry->kind == SIZE)
        sk_buffer_add_text(value, sk_format_size(number).text);
    else if (entry->kind == RULES)
        add_rule_names(value, number, "");
    else
        sk_buffer_add_text(value, (entry->kind == CHOICE ? entry->choices : switch_words)[number]);
    return true;
}

const char *sk_settings_name(size_t index) {
    return index < SK_COUNT(table) ? table[index].name : NULL;
}

const char *sk_settings_description(size_t index) {
    return index < SK_COUNT(table) ? table[index].description : NULL;
}
