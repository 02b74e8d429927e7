/* The subcommands, each an sk_command.run. */
#ifndef SKEIN_CLI_COMMANDS_H
#define SKEIN_CLI_COMMANDS_H

#include "cli/options.h"

int sk_command_coordinator(const sk_options *options, sk_error *error);
int sk_command_worker(const sk_options *options, sk_error *error);
int sk_command_local(const sk_options *given, sk_error *error);
int sk_command_probe(const sk_options *options, sk_error *error);
int sk_command_backup(const sk_options *options, sk_error *error);
int sk_command_move_state(const sk_options *options, sk_error *error);
int sk_command_user(const sk_options *options, sk_error *error);

#endif
