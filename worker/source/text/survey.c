#include "worker/source/text/survey.h"

#include "skein/lexer.h"

#include <string.h>

enum {
    MOST_PIECES = 1024,
};

/* All of them, unless the options leave out a footer or blank lines end a file of one column. */
static uint64_t rows_to_read(const sk_data_file *file, const json_t *detail) {
    uint64_t footer = json_object_get(detail, "delimiter") ? sk_member_count(file->options, "footer") : 0;
    if (footer == 0 && json_array_size(json_object_get(detail, "fields")) != 1)
        return UINT64_MAX;
    sk_records records;
    sk_error ignored;
    uint64_t rows = 0;
    sk_records_open(&records, file->path, detail, 0);
    for (uint64_t count = 1; !*file->stopping && sk_records_next(&records); count++)
        rows = records.size > 0 ? count : rows;
    return sk_records_close(&records, &ignored) ? rows - SK_MIN(footer, rows) : UINT64_MAX;
}

static void add_piece(json_t *part, uint64_t offset, uint64_t size, uint64_t rows, bool verbatim) {
    json_t *pieces = json_object_get(json_object_get(part, "detail"), "pieces");
    json_array_append_new(
        json_object_get(part, "ranges"),
        json_pack("[IiII]", (json_int_t)json_array_size(pieces), 1, (json_int_t)rows, (json_int_t)size));
    json_array_append_new(
        pieces, json_pack("[III]", (json_int_t)offset, (json_int_t)rows, (json_int_t)(verbatim ? size : 0)));
}

bool sk_survey_blocks(const sk_data_file *file, json_t *part, sk_block_visitor visit, void *context,
                      sk_error *error) {
    json_t *detail = json_object_get(part, "detail");
    json_object_set_new(detail, "pieces", json_array());
    json_object_set_new(part, "ranges", json_array());
    uint64_t size = sk_member_count(part, "size");
    uint64_t rows = 0;
    sk_block block = {0};
    sk_records *records = &block.records;
    sk_block_open(&block, file->path, detail, 0);
    bool is_plain = records->input && sk_input_is_plain(records->input);
    uint64_t start = is_plain ? records->offset : 0;
    uint64_t left = rows_to_read(file, detail);
    for (bool more = true; more; left -= block.rows) {
        if (*file->stopping)
            sk_fail(&records->error, SK_STATE_IO, "the worker is stopping");
        sk_block_clear(&block);
        more = sk_block_fill(&block, left) > 0;
        if (more && !sk_is_utf8(block.text.data, block.text.size))
            sk_fail(&records->error, SK_STATE_DATA, "it is not valid UTF-8");
        else if (more)
            visit(context, &block);
        rows += block.rows;
        if (rows > 0 && (!more || (is_plain && records->offset - start > size / MOST_PIECES))) {
            add_piece(part, start, records->offset - start, rows,
                      is_plain && block.verbatim && rows == block.rows);
            start = records->offset;
            rows = 0;
        }
    }
    if (records->open_lists && !records->error.kind)
        sk_fail(&records->error, SK_STATE_DATA, "its list of objects is not closed");
    json_object_set_new(detail, "multiline", json_integer((json_int_t)records->multiline));
    if (!records->repeats_header)
        json_object_del(detail, "header");
    return sk_block_close(&block, error);
}

/* Whether a file that failed as UTF-8 is in another encoding. A line of that is hardly ever valid by chance.
 */
static bool is_single_byte(const sk_data_file *file, sk_error *error) {
    json_t *lines = json_pack("{ss}", "delimiter", ",");
    uint64_t valid = 0;
    uint64_t invalid = 0;
    sk_records records;
    for (sk_records_open(&records, file->path, lines, 0); !*file->stopping && sk_records_next(&records);) {
        size_t ascii = 0;
        while (ascii < records.size && !(records.record[ascii] & 0x80))
            ascii++;
        if (ascii < records.size)
            ++*(sk_is_utf8(records.record, records.size) ? &valid : &invalid);
    }
    sk_records_close(&records, &(sk_error){0});
    json_decref(lines);
    return invalid > 0 &&
           (valid * 100 <= invalid || sk_fail(error, SK_STATE_DATA,
                                              "only part of it is valid UTF-8; save it as UTF-8, or set "
                                              "\"encoding\" for the table in " SK_OPTIONS_FILE));
}

bool sk_survey_text(const sk_data_file *file, json_t *part, sk_text_describer describe, sk_error *error) {
    for (const char *encoding = sk_member_text(file->options, "encoding");; encoding = "WINDOWS-1252") {
        json_object_update_new(part, json_pack("{s{ss* ss*} s[] s[]}", "detail", "encoding", encoding, "null",
                                               sk_member_text(file->options, "null"), "columns", "ranges"));
        if (describe(file, part, error))
            return true;
        if (encoding || !is_single_byte(file, error))
            return false;
    }
}
