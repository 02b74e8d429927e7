/* skein user add|remove. */
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One line of standard input, on the heap. */
static char *read_line(void) {
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, stdin) < 0) {
        free(line);
        return sk_copy_text("");
    }
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

static char *prompt(const char *question) {
    const char *answer = getpass(question);
    return sk_copy_text(answer ? answer : "");
}

static bool add_user(const char *state, const char *user, sk_error *error) {
    bool interactive = isatty(STDIN_FILENO);
    char *password = interactive ? prompt("Password: ") : read_line();
    char *again = interactive ? prompt("Again: ") : sk_copy_text(password);
    bool added;
    if (!*password)
        added = sk_fail(error, SK_STATE_BAD_VALUE, "the password is empty");
    else if (strcmp(password, again) != 0)
        added = sk_fail(error, SK_STATE_BAD_VALUE, "the two passwords differ");
    else
        added = sk_users_set(state, user, password, error);
    free(password);
    free(again);
    return added;
}

int sk_command_user(const sk_options *options, sk_error *error) {
    if (options->operands.count != 2)
        return sk_wrong_usage(error, "expected add or remove, and a user's name");
    const char *action = options->operands.items[0];
    const char *user = options->operands.items[1];
    bool adding = strcmp(action, "add") == 0;
    if (!adding && strcmp(action, "remove") != 0)
        return sk_wrong_usage(error, "expected add or remove, not \"%s\"", action);
    if (!options->state)
        return sk_wrong_usage(error, "--state is required: the coordinator's state folder");
    bool done =
        adding ? add_user(options->state, user, error) : sk_users_set(options->state, user, NULL, error);
    return done ? SK_EXIT_DONE : SK_EXIT_FAILED;
}
