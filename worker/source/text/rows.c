#include "worker/source/text/rows.h"

#include "skein/identifier.h"
#include "worker/source/text/survey.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

typedef struct {
    size_t width;
    const char *null; /* the option */
    sk_profile *profiles;
    sk_field_text *row;   /* the current one */
    sk_field_text *above; /* the one before */
    uint64_t total_line;  /* of the last row so far if it looks like a row of totals, or 0 */
    struct {
        bool anything;
        bool backslashes; /* two in a row */
        bool quote;
        bool delimiter;
    } quoted; /* what has been seen between quotes, where it matters */
} csv_table;

/* The word is the only text in its column. Or it is "total", in a row with a gap that the one above lacks. */
static bool looks_like_totals(const csv_table *table, bool has_above) {
    static const char *const labels[] = {"sum", "total", "totals", "total:", "grand total"};
    size_t label = 0;
    while (label < SK_COUNT(labels) && (table->row->size != strlen(labels[label]) ||
                                        strncasecmp(table->row->text, labels[label], table->row->size) != 0))
        label++;
    bool has_value = false;
    bool has_text = false;
    bool has_gap = false;
    for (size_t i = 1; label < SK_COUNT(labels) && i < table->width; i++) {
        has_value |= table->row[i].size && sk_profile_is_typed(&table->profiles[i]);
        has_text |= table->row[i].size && table->profiles[i].strays;
        has_gap |= !table->row[i].size && has_above && table->above[i].size;
    }
    return has_value && ((table->profiles->strays == 1 && table->profiles->fitting) ||
                         (has_gap && !has_text && label > 0));
}

static void note_quoted(csv_table *table, const sk_records *records, const sk_field_text *field) {
    table->quoted.anything = true;
    table->quoted.backslashes |= memmem(field->text, field->size, "\\\\", 2) != NULL;
    table->quoted.quote |= memchr(field->text, records->quote, field->size) != NULL;
    table->quoted.delimiter |= memchr(field->text, records->delimiter, field->size) != NULL;
}

/*
 * Fields are taken straight from the block, because having DuckDB make strings of them all costs more than a
 * query does. As in DuckDB, a row may end in empty fields beyond its width.
 */
static void profile_block(void *context, sk_block *block) {
    csv_table *table = context;
    const char *at = block->text.data;
    bool quoting_matters = block->records.delimiter == '\t' || memchr(at, '\\', block->text.size);
    for (size_t row = 0; row < block->rows; row++) {
        sk_field_text *fields = table->above;
        table->above = table->row;
        table->row = fields;
        uint64_t line = sk_block_line(block, row);
        size_t width = 0;
        bool overflows = false;
        do {
            sk_field_text *field = &fields[SK_MIN(width, table->width)];
            at = sk_next_field(&block->records, at, field);
            if (field->quoted && quoting_matters)
                note_quoted(table, &block->records, field);
            if (width >= table->width)
                overflows |= field->size > 0;
            else if (field->size > 0)
                sk_profile_add(&table->profiles[width], field->text, field->size, table->null, line);
            width++;
        } while (*at++ != '\n');
        if (overflows || width < table->width) {
            sk_fail(&block->records.error, SK_STATE_BAD_RECORD,
                    "line %" PRIu64 " has %zu field%s, but the first row has %zu", line, width,
                    width == 1 ? "" : "s", table->width);
            return;
        }
    }
    table->total_line = looks_like_totals(table, block->rows > 1) ? sk_block_line(block, block->rows - 1) : 0;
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
        json_array_append_new(columns, json_pack("{ss ss* sb}", "name", name, "header",
                                                 strcmp(name, header) != 0 ? header : NULL, "presumed",
                                                 layout->is_presumed && !next_declared));
    }
    json_object_set_new(part, "columns", columns);
    json_object_set_new(json_object_get(part, "detail"), "fields", fields);
    json_decref(taken);
}

/* What the whole file shows to be unclear. */
static bool check_table(const sk_data_file *file, const sk_layout *layout, const csv_table *table,
                        const json_t *part, sk_error *error) {
    bool has_typed = false;
    bool has_declared = false;
    size_t index;
    const json_t *column;
    json_array_foreach (json_object_get(part, "columns"), index, column) {
        has_typed |= table->profiles[index].fitting > table->profiles[index].strays;
        has_declared |= sk_declared_type(file->options, sk_member_text(column, "name")) != NULL;
    }
    if (table->total_line && !json_object_get(file->options, "footer"))
        return sk_fail(error, SK_STATE_DATA, "line %" PRIu64 " looks like a row of totals%s",
                       table->total_line,
                       SK_SET_OPTION("\"footer\"") " to 1 to leave it out, or to 0 to keep it");
    if (!has_typed && !json_object_get(file->options, "header") &&
        json_object_get(json_object_get(part, "detail"), "header"))
        return sk_fail(error, SK_STATE_DATA, "its first row comes again, and may be a header or a row%s",
                       SK_SET_OPTION("\"header\""));
    /* Fewer declared names may be those of other files' columns, or of folders'. */
    size_t declared = json_object_size(json_object_get(file->options, "columns"));
    if (!has_declared && declared >= (layout->has_header ? SK_MAX(table->width, 2) : 1))
        return sk_fail(error, SK_STATE_DATA,
                       "it has none of the columns that " SK_OPTIONS_FILE
                       " declares; for a file without a header, "
                       "set \"header\" to false and declare all %zu in order",
                       table->width);
    return true;
}

/* The table's other files may show that this one was read with the wrong quoting; see shape.h. */
static void mark_quoting(const csv_table *table, json_t *part) {
    const json_t *detail = json_object_get(part, "detail");
    char escape = *sk_member_text(detail, "escape");
    const char *needs = escape == '\\' ? "escape" : escape ? NULL : "quote";
    bool may_be_escaped = table->quoted.backslashes && !table->quoted.quote && !needs;
    bool may_be_unquoted = table->quoted.anything && !table->quoted.quote && !table->quoted.delimiter &&
                           *sk_member_text(detail, "delimiter") == '\t' &&
                           !sk_member_count(detail, "multiline");
    const char *doubts = may_be_escaped    ? (may_be_unquoted ? "escape quote" : "escape")
                         : may_be_unquoted ? "quote"
                                           : NULL;
    size_t index;
    json_t *column;
    json_array_foreach (json_object_get(part, "columns"), index, column)
        json_object_update_new(column, json_pack("{ss* ss*}", "needs", needs, "doubts", doubts));
}

bool sk_survey_rows(const sk_data_file *file, const sk_layout *layout, size_t width, json_t *part,
                    sk_error *error) {
    name_columns(file, layout, width, part);
    csv_table table = {width, sk_member_text(file->options, "null"),
                       SK_NEW_ARRAY(file->arena, sk_profile, width),
                       SK_NEW_ARRAY(file->arena, sk_field_text, width + 1),
                       SK_NEW_ARRAY(file->arena, sk_field_text, width + 1)};
    if (!sk_survey_blocks(file, part, profile_block, &table, error))
        return false;
    /* A delimiter at the end of each line makes no column. */
    while (layout->has_header && width > layout->named &&
           table.profiles[width - 1].fitting + table.profiles[width - 1].strays == 0)
        json_array_remove(json_object_get(part, "columns"), --width);
    if (!json_object_get(file->options, "escape"))
        mark_quoting(&table, part);
    return check_table(file, layout, &table, part, error) &&
           sk_profiles_describe(table.profiles, file->options, part, error);
}
