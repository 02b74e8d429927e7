#include "cli/commands.h"

#include "skein/duckdb.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 28
};

static const sk_command commands[] = {
    {"local", SK_FOR_LOCAL, "DIR [OPTION]... [-c SQL | -f FILE]",
     "Query the files in a folder, with a whole cluster on this machine",
     "skein local ~/data -c 'select city, count(*) from trips group by all'", sk_command_local},
    {"coordinator", SK_FOR_COORDINATOR, "[OPTION]...",
     "Serve SQL clients, and plan their queries over the workers",
     "skein coordinator --state ~/skein-state --placement events=sharded", sk_command_coordinator},
    {"worker", SK_FOR_WORKER, "--name NAME --data DIR [OPTION]...",
     "Serve a share of the tables, and run fragments of queries",
     "skein worker --name w0 --data /srv/tables --coordinator 127.0.0.1:7400 --memory 4GB",
     sk_command_worker},
    {"probe", SK_FOR_PROBE, "(--layout FILE | --connect CONNINFO) [OPTION]... SQL",
     "Show how a query is cut into fragments and placed on workers",
     "skein probe --connect 'host=127.0.0.1 port=5433' --format dot 'select count(*) from trips'",
     sk_command_probe},
    {"user", SK_FOR_STATE, "add|remove NAME --state DIR",
     "Add a user or change a password (from a prompt or standard input), or remove a user",
     "skein user add analyst --state ~/skein-state", sk_command_user},
    {"backup", SK_FOR_STATE, "--state DIR DESTINATION",
     "Copy a coordinator's state folder, even while it runs",
     "skein backup --state ~/skein-state /backups/skein-monday", sk_command_backup},
    {"move-state", SK_FOR_STATE, "--state DIR URL",
     "Copy a stopped coordinator's state folder into PostgreSQL",
     "skein move-state --state ~/skein-state postgresql://skein@db/skein", sk_command_move_state},
};

static void print_overview(FILE *stream) {
    fputs("Skein runs one SQL query across many machines.\n\nUsage: skein COMMAND [OPTION]...\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < SK_COUNT(commands); i++)
        fprintf(stream, "  %-12s %s\n", commands[i].name, commands[i].summary);
    fprintf(stream, "\nExample:\n  %s\n\nSee also: skein COMMAND --help, skein --version\n",
            commands[0].example);
}

static void print_option(const sk_option *option) {
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s%s%s", option->name, option->placeholder ? " " : "",
                    option->placeholder ? option->placeholder : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s", HELP_COLUMN - width, "", option->help);
    if (option->standard)
        printf(" (default: %s)", option->standard);
    puts(option->kind == SK_OPTION_LIST || option->kind == SK_OPTION_ADDRESSES ? "; may be repeated" : "");
}

static void print_help(const sk_command *command) {
    printf("Usage: skein %s %s\n\n%s.\n\nOptions:\n", command->name, command->synopsis, command->summary);
    for (const sk_option *option = sk_option_table; option->name; option++) {
        if (option->commands & command->bit)
            print_option(option);
    }
    printf("\nExample:\n  %s\n", command->example);
    if (command->bit != SK_FOR_PROBE)
        puts("\nAn option such as --log-level may also come from SKEIN_LOG_LEVEL or a config file: see man "
             "skein.");
}

static const sk_command *find_command(const char *name) {
    for (size_t i = 0; i < SK_COUNT(commands); i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    }
    return NULL;
}

static int run_command(const sk_command *command, char *const *words) {
    sk_options options = {.arena = sk_arena_create()};
    sk_error error = {0};
    int status = SK_EXIT_DONE;
    if (!sk_options_read(&options, command, words, &error))
        status = SK_EXIT_USAGE;
    else if (options.help)
        print_help(command);
    else
        status = command->run(&options, &error);

    if (status != SK_EXIT_DONE && *error.message)
        fprintf(stderr, "skein %s: %s\n", command->name, error.message);
    if (status != SK_EXIT_DONE && *error.hint)
        fprintf(stderr, "hint: %s\n", error.hint);
    if (status == SK_EXIT_USAGE)
        fprintf(stderr, "Usage: skein %s %s\nSee skein %s --help.\n", command->name, command->synopsis,
                command->name);
    sk_arena_destroy(options.arena);
    return status;
}

static int run(char *const *words) {
    if (!words[0]) {
        print_overview(stderr);
        return SK_EXIT_USAGE;
    }
    const sk_command *command = find_command(words[0]);
    if (command)
        return run_command(command, words + 1);
    if (strcmp(words[0], "--version") == 0) {
        printf("skein %s (DuckDB %s)\n", SKEIN_VERSION, duckdb_library_version());
        return SK_EXIT_DONE;
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0) {
        command = words[1] ? find_command(words[1]) : NULL;
        if (command)
            print_help(command);
        else
            print_overview(stdout);
        return SK_EXIT_DONE;
    }
    fprintf(stderr, "skein: unknown %s %s\nSee skein --help.\n", *words[0] == '-' ? "option" : "command",
            words[0]);
    return SK_EXIT_USAGE;
}

int main(int count, char **arguments) {
    int status = count > 0 ? run(arguments + 1) : SK_EXIT_USAGE;
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == SK_EXIT_DONE) {
        fprintf(stderr, "skein: cannot write the output: %s\n", strerror(errno));
        return SK_EXIT_FAILED;
    }
    return status;
}
