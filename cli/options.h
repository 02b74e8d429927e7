/* The command line: one table of options, filled in from flags, then the environment, then a config file. */
#ifndef SKEIN_CLI_OPTIONS_H
#define SKEIN_CLI_OPTIONS_H

#include "skein/buffer.h"
#include "skein/services.h"

enum {
    SK_EXIT_DONE,
    SK_EXIT_FAILED,
    SK_EXIT_USAGE
};

/* Bits, so that an option can name the commands that take it. */
enum {
    SK_FOR_COORDINATOR = 1 << 0,
    SK_FOR_WORKER = 1 << 1,
    SK_FOR_LOCAL = 1 << 2,
    SK_FOR_PROBE = 1 << 3,
    SK_FOR_STATE = 1 << 4, /* the commands that work on a state folder */
};

/* What was not given, and has no default, is zero. Everything lives in `arena`. */
typedef struct {
    sk_arena *arena;
    sk_texts operands;
    bool help;

    const char *config;
    const char *log_level;
    const char *log_format;
    sk_security_options security;

    const char *listen;
    const char *cluster;
    const char *http;
    const char *state;
    sk_texts placements;
    const char *iceberg_catalog;
    sk_texts stores;
    const char *warehouse;
    const char *dialect;
    const char *transactions;
    sk_texts export_folders;
    uint32_t merge_seconds;
    uint32_t max_queries;
    uint32_t max_connections;
    uint64_t query_log_size;
    uint64_t query_log_age;
    uint32_t ready_descriptor;

    const char *name;
    const char *data;
    sk_texts coordinators;
    const char *advertise;
    uint32_t threads;
    uint64_t memory;
    const char *spill;
    const char *cache;
    uint64_t cache_size;
    bool no_page_cache;
    sk_texts postgres;

    uint32_t workers;
    sk_texts statements;
    const char *file;
    const char *format;
    sk_texts settings;

    const char *layout;
    const char *connect;
    bool analyze;
} sk_options;

typedef enum {
    SK_OPTION_FLAG,
    SK_OPTION_TEXT,
    SK_OPTION_LIST,
    SK_OPTION_ADDRESSES, /* a list of them */
    SK_OPTION_ADDRESS,   /* HOST:PORT, or "off" if the placeholder offers it */
    SK_OPTION_CHOICE,    /* one of the words in the placeholder */
    SK_OPTION_COUNT,
    SK_OPTION_SIZE,
    SK_OPTION_DURATION, /* in milliseconds */
} sk_option_kind;

typedef struct {
    const char *name;
    unsigned commands;
    sk_option_kind kind;
    size_t offset; /* in sk_options */
    const char *placeholder;
    const char *standard; /* the default, or NULL */
    const char *help;
    char letter;    /* the short form, or 0 */
    bool flag_only; /* it makes no sense in the environment or a config file */
} sk_option;

/* The table, which ends with an entry that has no name. */
extern const sk_option sk_option_table[];

typedef struct {
    const char *name;
    unsigned bit;
    const char *synopsis;
    const char *summary;
    const char *example;
    /* Returns the exit status, and fills in the error unless it is SK_EXIT_DONE or has been reported. */
    int (*run)(const sk_options *options, sk_error *error);
} sk_command;

/* `words` are the arguments after the command's name, ended by NULL. Any failure is wrong usage. */
bool sk_options_read(sk_options *options, const sk_command *command, char *const *words,
                     sk_error *error) SK_CHECKED;

/* Takes every option's variable out of the environment, so that child processes follow their flags alone. */
void sk_options_clear_environment(void);

/* Fills in the error and returns SK_EXIT_USAGE. */
#define sk_wrong_usage(error, ...) (sk_fail(error, SK_STATE_BAD_VALUE, __VA_ARGS__), SK_EXIT_USAGE)

#endif
