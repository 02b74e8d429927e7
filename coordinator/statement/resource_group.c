/* CREATE, ALTER and DROP RESOURCE GROUP. */
#include "coordinator/statement/access_grammar.h"

#include "coordinator/roles/resource_group.h"
#include "skein/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    size_t offset;
    int64_t least;
    int64_t most;
    int64_t initial;
    bool duration;
} group_option;

static const group_option OPTIONS[] = {
    {"weight", offsetof(sk_resource_group, weight), 1, 1000, 1},
    {"max_running", offsetof(sk_resource_group, max_running), 1, INT32_MAX, SK_NO_LIMIT},
    {"max_queued", offsetof(sk_resource_group, max_queued), 0, INT32_MAX, SK_NO_LIMIT},
    {"timeout", offsetof(sk_resource_group, timeout_milliseconds), 1, INT32_MAX, SK_NO_LIMIT, true},
};

/* ---- Running ---- */

static bool may_manage(sk_access_edit *self) {
    return sk_require_administrator(&self->rights, "change a resource group", self->error);
}

static bool exists(const sk_access_edit *self, const char *name) {
    return sk_resource_group_find(self->edit->state, name, &(sk_resource_group){0}, &(sk_error){0});
}

static void put_changed(sk_access_edit *self, sk_resource_group group, const sk_access_change *change) {
    SK_EACH (option, change->options)
        memcpy((char *)&group + option->offset, &option->number, sizeof option->number);
    sk_resource_group_put(self->edit->state, &group);
}

static bool create_group(sk_access_edit *self, const sk_access_change *change) {
    if (!may_manage(self))
        return false;
    if (strcasecmp(change->name, "none") == 0)
        return sk_fail(self->error, "42939", "the name \"none\" is reserved");
    if (strlen(change->name) > SK_LONGEST_ROLE_NAME)
        return sk_fail(self->error, "42622", "a resource group's name has at most %d bytes",
                       SK_LONGEST_ROLE_NAME);
    if (!exists(self, change->name))
        put_changed(self, sk_resource_group_new(change->name), change);
    else if (change->if_exists)
        sk_edit_notice(self->edit, "resource group \"%s\" already exists, skipping", change->name);
    else
        return sk_fail(self->error, "42710", "resource group \"%s\" already exists", change->name);
    return true;
}

static bool alter_group(sk_access_edit *self, const sk_access_change *change) {
    sk_resource_group group;
    if (!may_manage(self) || !sk_resource_group_find(self->edit->state, change->name, &group, self->error))
        return false;
    put_changed(self, group, change);
    return true;
}

static bool drop_group(sk_access_edit *self, const sk_access_change *change) {
    sk_edit *edit = self->edit;
    if (!may_manage(self))
        return false;
    if (change->if_exists && !exists(self, change->name)) {
        sk_edit_notice(edit, "resource group \"%s\" does not exist, skipping", change->name);
        return true;
    }
    if (!sk_resource_group_find(edit->state, change->name, &(sk_resource_group){0}, self->error))
        return false;
    if (strcasecmp(change->name, SK_DEFAULT_RESOURCE_GROUP) == 0)
        return sk_fail(self->error, "2BP01", "the default resource group cannot be dropped");
    sk_texts roles =
        sk_resource_group_roles(edit->arena, sk_all_roles(edit->arena, edit->state), change->name);
    if (roles.count > 0) {
        sk_fail(self->error, "2BP01", "resource group \"%s\" is set for role \"%s\"", change->name,
                roles.items[0]);
        return sk_hint(self->error, "Use ALTER ROLE ... RESOURCE GROUP NONE first.");
    }
    sk_resource_group_remove(edit->state, change->name);
    return true;
}

/* ---- Grammar ---- */

static bool parse_value(sk_parser *parser, const group_option *option, int64_t *value) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_expect(tokens, "=", parser->error))
        return false;
    bool negative = sk_accept(tokens, "-");
    const char *text = sk_accept_value(parser->arena, tokens);
    if (text == NULL)
        return sk_parse_fail(parser);
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    bool read = option->duration ? sk_parse_duration(text, &number) : end != text && *end == '\0';
    *value = (int64_t)number;
    if (read && !negative && *value >= option->least && *value <= option->most)
        return true;
    if (option->duration)
        return sk_fail(parser->error, SK_STATE_BAD_VALUE, "%s is a time from '1ms' to '24d', such as '30s'",
                       option->name);
    return sk_fail(parser->error, SK_STATE_BAD_VALUE, "%s is a whole number from %" PRId64 " to %" PRId64,
                   option->name, option->least, option->most);
}

static bool parse_option(sk_parser *parser, sk_access_change *change, bool reset) {
    const char *name = sk_accept_name(parser->arena, &parser->tokens, true);
    if (name == NULL)
        return sk_parse_fail(parser);
    for (const group_option *option = OPTIONS; option != OPTIONS + SK_COUNT(OPTIONS); option++) {
        if (strcmp(option->name, name) != 0)
            continue;
        sk_role_option given = {SK_OPTION_GROUP_LIMIT, option->offset, option->initial};
        if (!reset && !parse_value(parser, option, &given.number))
            return false;
        SK_PUSH(parser->arena, change->options, given);
        return true;
    }
    sk_fail(parser->error, SK_STATE_BAD_VALUE, "a resource group has no option \"%s\"", name);
    return sk_hint(parser->error, "The options are weight, max_running, max_queued and timeout.");
}

static bool parse_options(sk_parser *parser, sk_access_change *change, bool reset) {
    if (!sk_expect(&parser->tokens, "(", parser->error))
        return false;
    do {
        if (!parse_option(parser, change, reset))
            return false;
    } while (sk_accept(&parser->tokens, ","));
    return sk_expect(&parser->tokens, ")", parser->error);
}

static bool parse_group_name(sk_parser *parser, sk_access_change *change) {
    if (!sk_parse_name(parser))
        return false;
    change->name = parser->command->name;
    return true;
}

bool sk_parse_create_resource_group(sk_parser *parser, sk_access_change *change) {
    change->apply = create_group;
    change->if_exists = sk_accept(&parser->tokens, "if not exists");
    return parse_group_name(parser, change) &&
           (!sk_accept(&parser->tokens, "with") || parse_options(parser, change, false));
}

bool sk_parse_alter_resource_group(sk_parser *parser, sk_access_change *change) {
    change->apply = alter_group;
    if (!parse_group_name(parser, change))
        return false;
    bool reset = sk_accept(&parser->tokens, "reset");
    return (reset || sk_expect(&parser->tokens, "set", parser->error)) &&
           parse_options(parser, change, reset);
}

bool sk_parse_drop_resource_group(sk_parser *parser, sk_access_change *change) {
    change->apply = drop_group;
    change->if_exists = sk_accept(&parser->tokens, "if exists");
    return parse_group_name(parser, change);
}
