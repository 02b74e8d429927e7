/* Delimited text: its quoting, the names of its columns, and a row of totals. */
#include "skein/identifier.h"
#include "worker/source/text/layout.h"
#include "worker/source/text/survey.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

typedef struct {
    json_t *columns; /* as text */
    sk_profile *profiles;
    uint64_t total_line; /* of the last row so far if it looks like a row of totals, or 0 */
} csv_table;

/* The word is the only text in its column. Or it is "total", in a row with a gap that the one above lacks. */
static bool ends_in_totals(const csv_table *table, const sk_block *block) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t row = block->height - 1;
    sk_bytes word = sk_chunk_text(block, 0, row);
    size_t label = 0;
    while (label < SK_COUNT(labels) && (word.size != strlen(labels[label]) ||
                                        strncasecmp((const char *)word.data, labels[label], word.size) != 0))
        label++;
    bool has_value = false;
    bool has_text = false;
    bool has_gap = false;
    for (size_t i = 1; label < SK_COUNT(labels) && i < json_array_size(table->columns); i++) {
        bool present = sk_chunk_text(block, i, row).data != NULL;
        has_value |= present && sk_profile_is_typed(&table->profiles[i]);
        has_text |= present && table->profiles[i].strays > 0;
        has_gap |= !present && row > 0 && sk_chunk_text(block, i, row - 1).data;
    }
    return has_value && ((table->profiles[0].strays == 1 && table->profiles[0].fitting > 0) ||
                         (has_gap && !has_text && label + 1 < SK_COUNT(labels)));
}

static void profile_block(void *context, sk_block *block) {
    csv_table *table = context;
    for (sk_block_select(block, table->columns, 0); sk_block_next_chunk(block);) {
        for (size_t i = 0; i < json_array_size(table->columns); i++)
            sk_profile_chunk(&table->profiles[i], block, i);
        table->total_line =
            ends_in_totals(table, block) ? sk_block_line(block, block->first + block->height - 1) : 0;
    }
}

/* As DuckDB names them. Without a header, declared columns give their names in order. */
static void name_columns(const sk_data_file *file, const sk_layout *layout, size_t width, json_t *part) {
    json_t *declared = json_object_get(file->options, "columns");
    void *next_declared =
        !layout->has_header && json_object_size(declared) == width ? json_object_iter(declared) : NULL;
    json_t *columns = json_array();
    json_t *fields = json_array();
    json_t *taken = json_object();
    int digits = snprintf(NULL, 0, "%zu", layout->first.count - 1);
    for (size_t i = 0; i < width; i++, next_declared = json_object_iter_next(declared, next_declared)) {
        const char *start = next_declared        ? json_object_iter_key(next_declared)
                            : layout->has_header ? layout->first.items[i]
                                                 : "";
        size_t length = strlen(start += strspn(start, " \t"));
        while (length > 0 && strchr(" \t", start[length - 1]))
            length--;
        const char *header = length ? sk_arena_text_n(file->arena, start, length)
                                    : sk_arena_format(file->arena, "column%0*zu", digits, i);
        const char *name = sk_unique_name(file->arena, taken, header);
        json_array_append_new(fields, json_string(name));
        json_array_append_new(columns,
                              json_pack("{ss ss* ss}", "name", name, "header",
                                        strcmp(name, header) != 0 ? header : NULL, "type", "VARCHAR"));
    }
    json_object_set_new(part, "columns", columns);
    json_object_set_new(json_object_get(part, "detail"), "fields", fields);
    json_decref(taken);
}

static bool survey_rows(const sk_data_file *file, const sk_layout *layout, size_t width, json_t *part,
                        sk_error *error) {
    name_columns(file, layout, width, part);
    csv_table table = {json_object_get(part, "columns"), SK_NEW_ARRAY(file->arena, sk_profile, width)};
    if (!sk_survey_blocks(file, part, profile_block, &table, error))
        return false;
    if (table.total_line && !json_object_get(file->options, "footer"))
        return sk_fail(error, SK_STATE_DATA,
                       "line %" PRIu64
                       " looks like a row of totals; set \"footer\" for the table in " SK_OPTIONS_FILE
                       " to 1 to leave it out, or to 0 to keep it",
                       table.total_line);
    /* A delimiter at the end of each line makes no column. */
    while (layout->has_header && width > layout->named &&
           table.profiles[width - 1].fitting + table.profiles[width - 1].strays == 0)
        json_array_remove(table.columns, --width);
    bool has_typed = false;
    bool has_declared = false;
    for (size_t i = 0; i < width; i++) {
        json_object_del(json_array_get(table.columns, i), "type");
        has_typed |= table.profiles[i].fitting > table.profiles[i].strays;
        has_declared |=
            sk_declared_type(file->options, sk_member_text(json_array_get(table.columns, i), "name")) != NULL;
    }
    if (!has_typed && !json_object_get(file->options, "header") &&
        json_object_get(json_object_get(part, "detail"), "header"))
        return sk_fail(error, SK_STATE_DATA,
                       "its first row comes again further down, and may be a header or a row; set \"header\" "
                       "for the table in " SK_OPTIONS_FILE);
    if (!has_declared && json_object_size(json_object_get(file->options, "columns")))
        return sk_fail(error, SK_STATE_DATA,
                       "it has none of the columns that " SK_OPTIONS_FILE
                       " declares; for a file without a header, "
                       "set \"header\" to false and declare all %zu in order",
                       width);
    return sk_profiles_describe(table.profiles, file->options, part, error);
}

static bool describe_quoted(const sk_data_file *file, const char *quote, const char *escape, json_t *part,
                            sk_error *error) {
    json_t *detail = json_object_get(part, "detail");
    json_object_del(detail, "fields");
    json_object_del(detail, "header");
    json_object_update_new(detail, json_pack("{ss ss}", "quote", quote, "escape", *quote ? escape : ""));
    sk_layout layout = {0};
    if (!sk_layout_find(file, detail, &layout, error))
        return false;
    /* The header may end in a delimiter that the rows lack. */
    return layout.first.count == 0 || survey_rows(file, &layout, layout.first.count, part, error) ||
           (layout.has_header && layout.named < layout.first.count &&
            survey_rows(file, &layout, layout.named, part, &(sk_error){0}));
}

/*
 * RFC 4180 comes first. Only a file that breaks it is read with Spark's backslashes, or, if it has tabs, with
 * no quoting at all, as many programs write it.
 */
static bool describe_rows(const sk_data_file *file, json_t *part, sk_error *error) {
    const char *quote = sk_member_text(file->options, "quote");
    const char *escape = sk_member_text(file->options, "escape");
    const char *usual = quote ? quote : "\"";
    if (describe_quoted(file, usual, escape ? escape : usual, part, error))
        return true;
    const json_t *detail = json_object_get(part, "detail");
    bool has_tabs = strcmp(sk_member_text(detail, "delimiter"), "\t") == 0;
    sk_error second;
    if (!strstr(error->message, "quote") && !strstr(error->message, " field"))
        return false;
    if (!escape && describe_quoted(file, usual, "\\", part, &second))
        return true;
    return !quote && has_tabs && describe_quoted(file, "", "", part, &second);
}

static bool describe_csv(const sk_data_file *file, json_t *part, sk_error *error) {
    return sk_survey_text(file, part, describe_rows, error);
}

const sk_file_format sk_csv_format = {"csv", describe_csv};
