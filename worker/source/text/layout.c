/*
 * sniff_csv is not asked, because it always answers: it passes over rows until the rest agree, and takes the
 * delimiter that gives the most columns. Here a row is left out only on evidence, and a tie is an error.
 */
#include "worker/source/text/layout.h"

#include "worker/source/text/block.h"
#include "worker/source/text/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    SAMPLE_ROWS = 128,
    COLUMN_LIMIT = 10000
};

#define SET(option) "; set " option " for the table in " SK_OPTIONS_FILE

static const char delimiters[] = "\t;,|";

typedef struct {
    sk_texts fields;
    size_t filled; /* fields that are not blank */
    size_t used;   /* up to the last of those */
    uint64_t line;
} row;

/* The first rows as one delimiter parts them. */
typedef struct {
    const sk_data_file *file;
    char delimiter;
    size_t limit; /* of a row's fields */
    SK_LIST(row) rows;
    sk_error fault; /* that cut the sample short, if any did */
    size_t title;   /* rows */
    bool doubtful;  /* what `title` counts may be data */
    int rank;       /* 0 if this delimiter makes no table; otherwise the higher, the better */
} sample;

typedef enum {
    FIRST_IS_ROW,
    FIRST_MAY_BE_HEADER,
    FIRST_IS_HEADER,
    FIRST_IS_UNCLEAR
} first_row;

static void add_row(void *context, const char *const *fields) {
    sample *taken = context;
    row added = {0};
    for (size_t i = 0; i < taken->limit && fields[i]; i++) {
        SK_PUSH(taken->file->arena, added.fields, sk_arena_text(taken->file->arena, fields[i]));
        added.filled += fields[i][strspn(fields[i], " \t")] != '\0';
        added.used = fields[i][strspn(fields[i], " \t")] ? i + 1 : added.used;
    }
    SK_PUSH(taken->file->arena, taken->rows, added);
}

static bool take_sample(sample *taken, json_t *detail, bool is_wanted, sk_error *error) {
    json_object_set_new(detail, "delimiter", json_stringn(&taken->delimiter, 1));
    sk_block block;
    sk_block_open(&block, taken->file->path, detail, 0);
    bool ok = true;
    if (sk_block_fill(&block, SAMPLE_ROWS) &&
        (is_wanted || memchr(block.text.data, taken->delimiter, block.text.size))) {
        sk_buffer columns = {0};
        sk_buffer_add_text(
            &columns, "null_padding = true, strict_mode = false, nullstr = chr(2), columns = {c0: 'VARCHAR'");
        taken->limit = 1;
        bool quoted = false;
        for (size_t i = 0, width = 1; i < block.text.size && width <= COLUMN_LIMIT; i++) {
            quoted ^= block.text.data[i] == block.records.quote;
            width =
                block.text.data[i] == '\n' && !quoted ? 1 : width + (block.text.data[i] == taken->delimiter);
            if (width > taken->limit)
                sk_buffer_format(&columns, ", c%zu: 'VARCHAR'", taken->limit++);
        }
        sk_buffer_add_text(&columns, "}");
        char *call = sk_block_call(&block, sk_buffer_text(&columns));
        ok = sk_each_row(block.connection, sk_arena_format(taken->file->arena, "FROM %s", call), add_row,
                         taken, error);
        for (size_t i = 0; i < SK_MIN(block.rows, taken->rows.count); i++)
            taken->rows.items[i].line = sk_block_line(&block, i);
        free(call);
        sk_buffer_free(&columns);
    }
    sk_block_close(&block, &taken->fault);
    return ok;
}

static sk_profile profile_of(const sample *taken, size_t column, size_t first, size_t end) {
    static const char *const nulls[] = {"n/a", "na", "null", "none", "-", "\\N"};
    const char *null = sk_member_text(taken->file->options, "null");
    sk_profile profile = {0};
    for (const row *at = &taken->rows.items[first]; at < &taken->rows.items[end] && profile.strays == 0;
         at++) {
        const char *field = column < at->fields.count ? at->fields.items[column] : "";
        for (size_t i = 0; i < SK_COUNT(nulls); i++)
            field = strcasecmp(field, nulls[i]) == 0 || (null && strcmp(field, null) == 0) ? "" : field;
        sk_profile_add(&profile, field, strlen(field), 0);
    }
    return profile;
}

static long year_in(const row *at, size_t column) {
    long year = column < at->fields.count && strlen(at->fields.items[column]) == 4
                    ? strtol(at->fields.items[column], NULL, 10)
                    : 0;
    return year >= 1900 && year <= 2100 ? year : 0;
}

/* Compares a row with the columns below it. Years that follow one another, over other numbers, are names. */
static first_row judge_first(const sample *taken, size_t index) {
    const row *first = &taken->rows.items[index];
    size_t count = taken->rows.count;
    size_t fits = 0;
    size_t misfits = 0;
    size_t gaps = 0;
    size_t years = 0;
    for (size_t i = 0; i < first->fields.count; i++) {
        sk_profile own = profile_of(taken, i, index, index + 1);
        sk_profile below = profile_of(taken, i, index + 1, count);
        sk_profile both = profile_of(taken, i, index, count);
        bool is_blank = own.fitting + own.strays == 0;
        if (sk_profile_is_typed(&below) && !sk_profile_is_typed(&both))
            misfits++;
        else if (sk_profile_is_typed(&below)
                     ? !is_blank
                     : sk_profile_is_typed(&own) && strpbrk(first->fields.items[i], "0123456789"))
            fits++;
        gaps += is_blank && sk_profile_is_typed(&below) &&
                (i > 0 || *first->fields.items[0]); /* pandas leaves its index unnamed */
        years += year_in(first, i) && (index + 1 == count || !year_in(first + 1, i)) &&
                 (years == 0 || labs(year_in(first, i) - year_in(first, i - 1)) == 1);
    }
    if (misfits > 0 || (years >= 2 && years == fits))
        return fits <= years ? FIRST_IS_HEADER : FIRST_IS_UNCLEAR;
    return fits + gaps > 0 ? FIRST_IS_ROW : FIRST_MAY_BE_HEADER;
}

/*
 * A title is comments and sparse rows. It is left out if a sure header follows, or if a blank line sets it
 * apart, and unless it has two rows of several fields, which may be a table themselves.
 */
static void find_title(sample *taken, size_t width, size_t used) {
    const row *rows = taken->rows.items;
    size_t title = 0;
    size_t narrow = 0;
    size_t comments = 0;
    size_t several = 0;
    for (; title + 1 < taken->rows.count; title++) {
        bool is_narrow = rows[title].fields.count < width && rows[title].used < used;
        bool is_comment = *rows[title].fields.items[0] == '#' && rows[title].fields.count != width;
        if (!is_narrow && !is_comment && rows[title].filled * 2 > used)
            break;
        narrow += is_narrow || is_comment;
        comments += is_comment;
        several += !is_comment && rows[title].filled > 1;
    }
    first_row first = title ? judge_first(taken, title) : FIRST_IS_ROW;
    if (title == 0 || (narrow == 0 && (first == FIRST_IS_ROW || judge_first(taken, 0) == FIRST_IS_HEADER) &&
                       first != FIRST_IS_HEADER))
        return;
    bool is_apart =
        rows[title].line > rows[title - 1].line + 1 && (narrow == title || first == FIRST_MAY_BE_HEADER);
    taken->title = title;
    taken->doubtful = comments < title && (several > 1 || !(is_apart || first == FIRST_IS_HEADER));
}

static void rank(sample *taken) {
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
    const row *first = &taken->rows.items[taken->title];
    for (const row *at = first; at < taken->rows.items + taken->rows.count; at++)
        whole &= at->used <= first->fields.count && at->fields.count >= first->used;
    /* Below a lone word, a delimiter that is not the file's usual one is part of the values of one column. */
    const row *top = taken->rows.items;
    if (taken->doubtful && top->fields.count == 1 &&
        (!whole || most < 2 || !strchr(top->fields.items[0], ' ')))
        *taken = (sample){taken->file, taken->delimiter, .rows = taken->rows};
    else if (first->fields.count > 1)
        taken->rank = taken->doubtful ? 1 : 2 + 2 * whole + (taken->title == 0);
}

/* Whether the rival is in its rows only as part of numbers or of prose. */
static bool explains(const sample *taken, char rival) {
    size_t first = taken->title + (judge_first(taken, taken->title) != FIRST_IS_ROW);
    for (size_t i = first; i < taken->rows.count; i++) {
        for (size_t j = 0; j < taken->rows.items[i].fields.count; j++) {
            const char *found = strchr(taken->rows.items[i].fields.items[j], rival);
            if (found && found[1] != ' ' && profile_of(taken, j, i, i + 1).strays)
                return false;
        }
    }
    return true;
}

static bool choose_delimiter(const sk_data_file *file, json_t *detail, const char *given, sample *best,
                             sk_error *error) {
    /* With one column, a comma in a .csv file is an error, and in a .tsv file it is text. */
    char usual = given ? *given : strcasestr(strrchr(file->path, '/'), ".tsv") ? '\t' : ',';
    char rival = '\0';
    for (const char *delimiter = given ? given : delimiters; *delimiter; delimiter++) {
        sample taken = {file, *delimiter};
        if (!take_sample(&taken, detail, *delimiter == usual, error))
            return false;
        rank(&taken);
        bool ties = taken.rank == best->rank && taken.rank >= 4 && best->delimiter != '\t';
        bool wins = ties && explains(&taken, best->delimiter);
        if (ties && taken.rows.count > 1 && wins == explains(best, *delimiter))
            rival = *delimiter;
        else if (taken.rank > best->rank || (best->rank == 0 && *delimiter == usual) ||
                 (wins && (taken.rows.count > 1 || taken.limit > best->limit))) {
            *best = taken;
            rival = '\0';
        }
    }
    json_object_set_new(detail, "delimiter", json_stringn(&best->delimiter, 1));
    return !rival || sk_fail(error, SK_STATE_DATA, "both %c and %c part its rows evenly" SET("\"delimiter\""),
                             best->delimiter, rival);
}

/* The text of the first record from detail.skip on. */
static const char *first_record(const sk_data_file *file, const json_t *detail) {
    sk_records records;
    sk_records_open(&records, file->path, detail, 0);
    const char *text =
        sk_records_next(&records) ? sk_arena_text_n(file->arena, records.record, records.size) : "";
    sk_records_close(&records, &(sk_error){0});
    return text;
}

bool sk_layout_find(const sk_data_file *file, json_t *detail, sk_layout *layout, sk_error *error) {
    const char *given = sk_member_text(file->options, "delimiter");
    json_object_update_new(detail, json_pack("{ss si}", "delimiter", "\x01", "skip", 0));
    const char *top = first_record(file, detail);
    top += *top == '"';
    bool announces = strncasecmp(top, "sep=", 4) == 0 && top[4] > 0 && top[4] != '"' &&
                     strspn(top + 5, "\"") == strlen(top + 5);
    uint64_t skip =
        json_object_get(file->options, "skip") ? sk_member_count(file->options, "skip") : announces;
    json_object_set_new(detail, "skip", json_integer((json_int_t)skip));
    sample best = {0};
    if (!choose_delimiter(file, detail, given || !announces ? given : (char[]){top[4], '\0'}, &best, error))
        return false;
    if (best.rows.count == 0) {
        *error = best.fault;
        return !best.fault.kind;
    }
    const row *first = &best.rows.items[best.title];
    if (best.doubtful)
        return sk_fail(error, SK_STATE_DATA,
                       "what is above line %" PRIu64 " may be a title, or may be data" SET(
                           "\"skip\" (to %" PRIu64 " or to 0), or \"delimiter\","),
                       first->line, skip + best.title);
    if (first->fields.count > COLUMN_LIMIT)
        return sk_fail(error, SK_STATE_LIMIT, "it has more than %d columns", COLUMN_LIMIT);
    const json_t *header = json_object_get(file->options, "header");
    first_row kind =
        header ? (json_is_true(header) ? FIRST_IS_HEADER : FIRST_IS_ROW) : judge_first(&best, best.title);
    if (kind == FIRST_IS_UNCLEAR)
        return sk_fail(error, SK_STATE_DATA,
                       "line %" PRIu64 " may be a header or a row" SET("\"header\" to true or false"),
                       first->line);
    *layout = (sk_layout){first->fields, first->used, kind != FIRST_IS_ROW};

    bool spaced = layout->has_header && first->used > 1;
    for (size_t i = 1; i < first->used; i++)
        spaced &= *first->fields.items[i] == ' ';
    json_object_set_new(detail, "skip", json_integer((json_int_t)(skip += best.title)));
    const char *text = layout->has_header && first->fields.count > 1 ? first_record(file, detail) : NULL;
    return json_object_update_new(detail,
                                  json_pack("{sI sb ss*}", "skip", (json_int_t)skip + layout->has_header,
                                            "spaced", spaced, "header", text)) == 0;
}
