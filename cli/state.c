/* skein backup and skein move-state. */
#include "cli/commands.h"

int sk_command_backup(const sk_options *options, sk_error *error) {
    if (options->operands.count != 1)
        return sk_wrong_usage(error, "expected the folder to copy the state to");
    if (!options->state)
        return sk_wrong_usage(error, "--state is required: the coordinator's state folder");
    return sk_state_back_up(options->state, options->operands.items[0], error) ? SK_EXIT_DONE
                                                                               : SK_EXIT_FAILED;
}

int sk_command_move_state(const sk_options *options, sk_error *error) {
    if (options->operands.count != 1)
        return sk_wrong_usage(error, "expected the postgresql:// URL to move the state to");
    if (!options->state)
        return sk_wrong_usage(error, "--state is required: the coordinator's state folder");
    return sk_state_move(options->state, options->operands.items[0], error) ? SK_EXIT_DONE : SK_EXIT_FAILED;
}
