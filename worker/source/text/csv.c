/* Delimited text: which quoting it has. */
#include "worker/source/text/declared.h"
#include "worker/source/text/rows.h"
#include "worker/source/text/survey.h"

#include <inttypes.h>
#include <string.h>

enum {
    SNIFFED_LINES = 128
};

/* `quoting` is the quote and the escape. */
static bool describe_quoted(const sk_data_file *file, const char *top, const char *quoting, json_t *part,
                            sk_error *error) {
    json_t *detail = json_object_get(part, "detail");
    json_object_del(detail, "fields");
    json_object_del(detail, "header");
    json_object_update_new(detail, json_pack("{ss# ss}", "quote", quoting, *quoting != '\0', "escape",
                                             *quoting ? quoting + 1 : ""));
    sk_layout layout = {0};
    if (!sk_layout_find(file, detail, top, &layout, error))
        return false;
    /* The header may end in a delimiter that the rows lack. */
    return layout.first.count == 0 || sk_survey_rows(file, &layout, layout.first.count, part, error) ||
           (layout.has_header && layout.named < layout.first.count &&
            sk_survey_rows(file, &layout, layout.named, part, &(sk_error){0}));
}

static void take_quote(void *quote, const char *const *row) {
    *(char *)quote = strcmp(row[0], "'") == 0 ? '\'' : '"';
}

/* Returns the first lines. If the very first has a single quote, DuckDB says whether fields are quoted so. */
static const char *look_at_top(const sk_data_file *file, json_t *detail, char *quote) {
    sk_block block = {0};
    json_object_set_new(detail, "delimiter", json_string(","));
    sk_block_open(&block, file->path, detail, 0);
    const char *top = sk_block_fill(&block, SNIFFED_LINES) ? sk_arena_text(file->arena, block.text.data) : "";
    if (top[strcspn(top, "'\n")] == '\'' && sk_block_publish(&block, &block.text) &&
        !sk_each_row(block.connection,
                     sk_arena_format(file->arena, "SELECT Quote FROM sniff_csv('%s')", block.path),
                     take_quote, quote, &(sk_error){0}))
        *quote = '"';
    sk_block_close(&block, &(sk_error){0});
    return top;
}

/* In a file that was written with no quoting, two stray quotes swallow the rows between them. */
static bool check_quoted_lines(const sk_data_file *file, const char *top, const json_t *part,
                               sk_error *error) {
    uint64_t line = sk_member_count(json_object_get(part, "detail"), "multiline");
    json_t *unquoted =
        line && json_array_size(json_object_get(part, "columns")) > 1 ? json_deep_copy(part) : NULL;
    bool fits = unquoted && describe_quoted(file, top, "", unquoted, &(sk_error){0}) &&
                json_array_size(json_object_get(unquoted, "columns")) > 1;
    json_decref(unquoted);
    return !fits || sk_fail(error, SK_STATE_DATA,
                            "line %" PRIu64 " may begin a field of several lines, or have a stray quote%s",
                            line, SK_SET_OPTION("\"quote\""));
}

/*
 * Doubled quotes come first, as RFC 4180 has them. Only a file that cannot be read so is read with Spark's
 * backslashes, or, if it has tabs, with no quoting at all, as many programs write it.
 */
static bool describe_rows(const sk_data_file *file, json_t *part, sk_error *error) {
    const char *given = sk_member_text(file->options, "quote");
    const char *escape = sk_member_text(file->options, "escape");
    json_t *detail = json_object_get(part, "detail");
    char quote = '"';
    const char *top = look_at_top(file, detail, &quote);
    quote = *(given ? given : &quote);
    bool is_read =
        describe_quoted(file, top, (char[]){quote, *(escape ? escape : &quote), '\0'}, part, error);
    bool may_be_unquoted = !given && strcmp(sk_member_text(detail, "delimiter"), "\t") == 0;
    if (is_read)
        return !may_be_unquoted || check_quoted_lines(file, top, part, error);
    bool is_broken = strcmp(error->sqlstate, SK_STATE_BAD_RECORD) == 0;
    bool may_be_escaped = !escape && (is_broken || strstr(top, (char[]){'\\', quote, '\0'}));
    return (may_be_escaped &&
            describe_quoted(file, top, (char[]){quote, '\\', '\0'}, part, &(sk_error){0})) ||
           (may_be_unquoted && is_broken && describe_quoted(file, top, "", part, &(sk_error){0}));
}

static bool describe_csv(const sk_data_file *file, json_t *part, sk_error *error) {
    return sk_survey_text(file, part, describe_rows, error) && sk_check_declared(file, part, error);
}

const sk_file_format sk_csv_format = {"csv", describe_csv};
