/*
 * sniff_csv is not asked about this, because it always answers: it passes over rows until the rest agree, and
 * takes the delimiter that gives the most columns. Here a row is left out only on evidence, and a tie is an
 * error.
 */
#include "worker/source/text/layout.h"

#include "worker/source/text/records.h"
#include "worker/source/text/sample.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    SAMPLE_ROWS = 128,
    SAMPLE_SIZE = 1 << 20,
    LEAST_SAMPLE_ROWS = 8, /* however long they are */
    RANK_DOUBTFUL = 1,
    RANK_RAGGED = RANK_DOUBTFUL + SAMPLE_ROWS, /* this and the next less one for each row of title */
    RANK_EVEN = RANK_RAGGED + SAMPLE_ROWS,
};

static const char delimiters[] = "\t;,|";

static sk_sample_row split_row(sk_arena *arena, const sk_records *records) {
    sk_sample_row result = {sk_arena_text_n(arena, records->record, records->size), .line = records->line};
    const char *at = sk_arena_format(arena, "%s\n", result.text);
    do {
        sk_field_text field;
        at = sk_next_field(records, at, &field);
        char *text = sk_arena_allocate(arena, field.size + 1);
        for (size_t from = 0, to = 0; from < field.size; from++)
            text[to++] = field.text[from += field.quoted && field.text[from] == records->escape];
        SK_PUSH(arena, result.fields, text);
        result.filled += text[strspn(text, " \t")] != '\0';
        result.used = text[strspn(text, " \t")] ? result.fields.count : result.used;
    } while (*at++ != '\n' && result.fields.count <= SK_COLUMN_LIMIT);
    return result;
}

static sk_sample take_sample(const sk_data_file *file, json_t *detail, char delimiter) {
    sk_sample taken = {file, delimiter};
    json_object_set_new(detail, "delimiter", json_stringn(&delimiter, 1));
    sk_records records;
    sk_records_open(&records, file->path, detail, 0);
    while (taken.rows.count < (records.offset < SAMPLE_SIZE ? SAMPLE_ROWS : LEAST_SAMPLE_ROWS) &&
           sk_records_next(&records))
        SK_PUSH(file->arena, taken.rows, split_row(file->arena, &records));
    sk_records_close(&records, &taken.fault);
    return taken;
}

/*
 * A title is comments and sparse rows. It is left out if a header follows, or if a blank line sets it apart
 * from a table; over a table without a header it must also have no number or date. But two rows of several
 * fields may be a table themselves, and `name,` may be a header over a row with one stray value.
 */
static void find_title(sk_sample *taken, size_t width, size_t used) {
    const sk_sample_row *rows = taken->rows.items;
    size_t title = 0;
    size_t narrow = 0;
    size_t comments = 0;
    size_t several = 0;
    bool has_value = false;
    for (; title + 1 < taken->rows.count; title++) {
        bool is_narrow = rows[title].fields.count < width && rows[title].used < used;
        bool is_comment = *rows[title].fields.items[0] == '#' && rows[title].fields.count != width;
        if (!is_narrow && !is_comment && rows[title].filled * 2 > used)
            break;
        narrow += is_narrow || is_comment;
        comments += is_comment;
        several += !is_comment && rows[title].filled > 1;
        for (size_t i = 0; i < rows[title].used; i++)
            has_value |= sk_sample_profile(taken, i, title, title, title + 1).fitting > 0;
    }
    sk_first_row first = title ? sk_sample_judge_row(taken, title) : SK_FIRST_IS_ROW;
    bool has_header =
        first >= (narrow > 0 || strchr(rows->text, ' ') ? SK_FIRST_IS_HEADER : SK_FIRST_IS_PLAINLY_HEADER);
    if (narrow == 0 && (first == SK_FIRST_IS_ROW ||
                        (first < SK_FIRST_IS_HEADER && sk_sample_judge_row(taken, 0) >= SK_FIRST_IS_HEADER)))
        return;
    bool is_apart = rows[title].line > rows[title - 1].line + 1 && title + 1 < taken->rows.count &&
                    (first != SK_FIRST_IS_ROW || (narrow == title && !has_value));
    taken->title = title;
    taken->doubtful = comments < title && (several > 1 || !(is_apart || has_header));
}

static void rank(sk_sample *taken) {
    bool whole = !taken->fault.kind;
    size_t width = 1;
    size_t most = 0;
    size_t used = 0;
    SK_EACH (candidate, taken->rows) {
        size_t agreeing = 0;
        SK_EACH (other, taken->rows)
            agreeing += other->fields.count == candidate->fields.count;
        if (candidate->fields.count > 1 && agreeing >= most) {
            used = SK_MAX(width == candidate->fields.count ? used : 0, candidate->used);
            width = candidate->fields.count;
            most = agreeing;
        }
    }
    if (width == 1)
        return;
    if (!json_object_get(taken->file->options, "skip"))
        find_title(taken, width, used);
    const sk_sample_row *first = &taken->rows.items[taken->title];
    for (const sk_sample_row *at = first; at < taken->rows.items + taken->rows.count; at++)
        whole &= at->used <= first->fields.count && at->fields.count >= first->used;
    /* Below a lone word, or here and there, a delimiter is part of the values of one column. */
    const sk_sample_row *top = taken->rows.items;
    if (taken->doubtful && top->fields.count == 1 && (!whole || most < 2 || !strchr(top->text, ' '))) {
        taken->doubtful = false;
        taken->title = 0;
    } else if (first->fields.count > 1) {
        taken->rank = taken->doubtful ? RANK_DOUBTFUL : (whole ? RANK_EVEN : RANK_RAGGED) - (int)taken->title;
    }
}

/* Whether the rival is in its rows only as part of numbers or of prose. */
static bool explains(const sk_sample *taken, char rival) {
    size_t first = taken->title + (sk_sample_judge_row(taken, taken->title) != SK_FIRST_IS_ROW);
    for (size_t i = first; i < taken->rows.count; i++) {
        for (size_t j = 0; j < taken->rows.items[i].fields.count; j++) {
            const char *found = strchr(taken->rows.items[i].fields.items[j], rival);
            if (found && found[1] != ' ' && sk_sample_profile(taken, j, i, i, i + 1).strays)
                return false;
        }
    }
    return true;
}

static bool choose_delimiter(const sk_data_file *file, json_t *detail, const char *given, sk_sample *best,
                             sk_error *error) {
    /* With one column, a comma in a .csv file is an error, and in a .tsv file it is text. */
    char usual = given ? *given : strcasestr(strrchr(file->path, '/'), ".tsv") ? '\t' : ',';
    char rival = '\0';
    sk_error fault = {0}; /* in the very first row, with some delimiter */
    for (const char *delimiter = given ? given : delimiters; *delimiter; delimiter++) {
        sk_sample taken = take_sample(file, detail, *delimiter);
        rank(&taken);
        fault = taken.rows.count == 0 ? taken.fault : fault;
        bool ties = taken.rank == best->rank && taken.rank > RANK_RAGGED && best->delimiter != '\t';
        bool wins = ties && (taken.rows.count > 1 ? explains(&taken, best->delimiter)
                                                  : taken.rows.items->used > best->rows.items->used);
        if (ties && taken.rows.count > 1 && wins == explains(best, *delimiter)) {
            rival = *delimiter;
        } else if (wins || taken.rank > best->rank || (best->rank == 0 && *delimiter == usual)) {
            *best = taken;
            rival = '\0';
        }
    }
    json_object_set_new(detail, "delimiter", json_stringn(&best->delimiter, 1));
    if (best->rank == 0 && (best->rows.count == 0 || (fault.kind && *best->rows.items->text != '"')))
        return (*error = best->rows.count ? fault : best->fault).kind == SK_ERROR_NONE;
    return !rival ||
           sk_fail(error, SK_STATE_DATA, "both %c and %c part its rows evenly" SK_SET_OPTION("\"delimiter\""),
                   best->delimiter, rival);
}

bool sk_layout_find(const sk_data_file *file, json_t *detail, const char *top, sk_layout *layout,
                    sk_error *error) {
    const char *given = sk_member_text(file->options, "delimiter");
    top += *top == '"';
    bool announces = strncasecmp(top, "sep=", 4) == 0 && top[4] > 0 && top[4] != '"' &&
                     top[5 + strspn(top + 5, "\"")] == '\n';
    uint64_t skip =
        json_object_get(file->options, "skip") ? sk_member_count(file->options, "skip") : announces;
    json_object_set_new(detail, "skip", json_integer((json_int_t)skip));
    sk_sample best = {0};
    if (!choose_delimiter(file, detail, given || !announces ? given : (char[]){top[4], '\0'}, &best, error))
        return false;
    if (best.rows.count == 0)
        return true;
    const sk_sample_row *first = &best.rows.items[best.title];
    if (best.doubtful)
        return sk_fail(error, SK_STATE_DATA,
                       "what is above line %" PRIu64 " may be a title (skip %" PRIu64 ") or data (skip 0)%s",
                       first->line, skip + best.title, SK_SET_OPTION("\"skip\" or \"delimiter\""));
    if (first->fields.count > SK_COLUMN_LIMIT)
        return sk_fail(error, SK_STATE_LIMIT, "it has more than %d columns", SK_COLUMN_LIMIT);
    const json_t *header = json_object_get(file->options, "header");
    sk_first_row kind = header ? (json_is_true(header) ? SK_FIRST_IS_HEADER : SK_FIRST_IS_ROW)
                               : sk_sample_judge_row(&best, best.title);
    if (kind == SK_FIRST_IS_UNCLEAR)
        return sk_fail(error, SK_STATE_DATA,
                       "line %" PRIu64
                       " may be a header or a row" SK_SET_OPTION("\"header\" to true or false"),
                       first->line);
    *layout = (sk_layout){first->fields, first->used, kind != SK_FIRST_IS_ROW,
                          !header && kind < SK_FIRST_IS_HEADER};

    bool spaced = layout->has_header && first->used > 1;
    for (size_t i = 1; i < first->used; i++)
        spaced &= *first->fields.items[i] == ' ';
    skip += best.title + layout->has_header;
    json_object_update_new(detail, json_pack("{sI sb}", "skip", (json_int_t)skip, "spaced", spaced));
    return !layout->has_header || json_object_set_new(detail, "header", json_string(first->text)) == 0 ||
           sk_fail(error, SK_STATE_DATA, "its header is not UTF-8");
}
