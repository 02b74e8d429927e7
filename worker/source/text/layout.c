/*
 * sniff_csv is not asked about this, because it always answers: it passes over rows until the rest agree, and
 * takes the delimiter that gives the most columns. Here a row is left out only on evidence, and a tie is an
 * error.
 */
#include "worker/source/text/layout.h"

#include "worker/source/text/records.h"
#include "worker/source/text/values.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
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

typedef struct {
    const char *text;
    sk_texts fields;
    size_t filled; /* fields that are not blank */
    size_t used;   /* up to the last of those */
    uint64_t line;
} row;

/* The first rows as one delimiter parts them. */
typedef struct {
    const sk_data_file *file;
    char delimiter;
    SK_LIST(row) rows;
    sk_error fault; /* that cut the sample short, if any did */
    size_t title;   /* rows */
    bool doubtful;  /* what `title` counts may be data */
    int rank;       /* 0 if this delimiter makes no table; otherwise the higher, the better */
} sample;

typedef enum {
    FIRST_IS_ROW,
    FIRST_MAY_BE_HEADER,
    FIRST_IS_UNCLEAR,
    FIRST_IS_HEADER,
    FIRST_IS_PLAINLY_HEADER, /* by more than one column */
} first_row;

typedef enum {
    FIELD_IS_SILENT,
    FIELD_IS_GAP, /* blank, over numbers or dates */
    FIELD_IS_VALUE,
    FIELD_IS_NAME,
    FIELD_KINDS,
} field_kind;

static row split_row(sk_arena *arena, const sk_records *records) {
    row result = {sk_arena_text_n(arena, records->record, records->size), .line = records->line};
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

static sample take_sample(const sk_data_file *file, json_t *detail, char delimiter) {
    sample taken = {file, delimiter};
    json_object_set_new(detail, "delimiter", json_stringn(&delimiter, 1));
    sk_records records;
    sk_records_open(&records, file->path, detail, 0);
    while (taken.rows.count < (records.offset < SAMPLE_SIZE ? SAMPLE_ROWS : LEAST_SAMPLE_ROWS) &&
           sk_records_next(&records))
        SK_PUSH(file->arena, taken.rows, split_row(file->arena, &records));
    sk_records_close(&records, &taken.fault);
    return taken;
}

static const char *field_of(const row *at, size_t column) {
    return column < at->fields.count ? at->fields.items[column] : "";
}

/* Of a column in the rows from `first` to `end`, without words for NULL and repeats of the row `header`. */
static sk_profile profile_of(const sample *taken, size_t column, size_t header, size_t first, size_t end) {
    static const char *const nulls[] = {"n/a", "#n/a", "na", "null", "none", "-", "--", "?", "\\N"};
    const row *rows = taken->rows.items;
    sk_profile profile = {0};
    for (size_t i = first; i < end && profile.strays == 0; i++) {
        const char *field = field_of(&rows[i], column);
        for (size_t j = 0; j < SK_COUNT(nulls); j++)
            field = strcasecmp(field, nulls[j]) == 0 ? "" : field;
        if (i == header || strcmp(rows[i].text, rows[header].text) != 0)
            sk_profile_add(&profile, field, strlen(field), sk_member_text(taken->file->options, "null"), 0);
    }
    return profile;
}

static long year_in(const char *field) {
    long year = strlen(field) == 4 ? strtol(field, NULL, 10) : 0;
    return year >= 1900 && year <= 2100 ? year : 0;
}

/* Whether both are addresses or UUIDs, or differ only in their digits, as codes and prices do. */
static bool are_alike(const char *a, const char *b) {
    static const char *const kinds[] = {"?*@?*.?*", "?*://?*", "*-*-*-*-????????????"};
    static const char digits[] = "0123456789";
    for (size_t i = 0; i < SK_COUNT(kinds); i++)
        if (fnmatch(kinds[i], a, 0) == 0 && fnmatch(kinds[i], b, 0) == 0)
            return true;
    bool has_digits = strpbrk(a, digits) && strpbrk(b, digits);
    while (*(a += strspn(a, digits)) == *(b += strspn(b, digits)) && *a)
        a++, b++;
    return has_digits && *a == *b;
}

/* The first value in the column below a row that is not in a repeat of that row, or "". */
static const char *next_value(const sample *taken, size_t index, size_t column) {
    const row *rows = taken->rows.items;
    for (size_t i = index + 1; i < taken->rows.count; i++)
        if (*field_of(&rows[i], column) && strcmp(rows[i].text, rows[index].text) != 0)
            return field_of(&rows[i], column);
    return "";
}

/* pandas leaves the column of its row numbers unnamed, but gives every row a number. */
static bool has_index(const sample *taken, size_t header) {
    const row *rows = taken->rows.items;
    for (size_t i = header; i < taken->rows.count; i++)
        if (!*field_of(&rows[i], 0) != (strcmp(rows[i].text, rows[header].text) == 0))
            return false;
    return true;
}

/* What one field says about its row, given the column below it. */
static field_kind judge_field(const sample *taken, size_t index, size_t column) {
    const char *field = field_of(&taken->rows.items[index], column);
    size_t count = taken->rows.count;
    sk_profile own = profile_of(taken, column, index, index, index + 1);
    sk_profile below = profile_of(taken, column, index, index + 1, count);
    sk_profile both = profile_of(taken, column, index, index, count);
    bool may_be_month = sk_profile_is_typed(&below) && strlen(field) <= 2; /* 01, over numbers */
    if (!may_be_month && are_alike(field, next_value(taken, index, column)))
        return FIELD_IS_VALUE;
    bool is_letter = isalpha((unsigned char)*field) && !field[1]; /* t and f are booleans, and names too */
    if (!sk_profile_is_typed(&below))
        return sk_profile_is_typed(&own) && !is_letter ? FIELD_IS_VALUE : FIELD_IS_SILENT;
    if (own.fitting + own.strays == 0)
        return column == 0 && has_index(taken, index) ? FIELD_IS_SILENT : FIELD_IS_GAP;
    return sk_profile_is_typed(&both) ? FIELD_IS_VALUE : FIELD_IS_NAME;
}

/* Years that follow one another, over other numbers, are names. */
static first_row judge_first(const sample *taken, size_t index) {
    const row *first = &taken->rows.items[index];
    size_t kinds[FIELD_KINDS] = {0};
    size_t years = 0;
    for (size_t i = 0; i < first->fields.count; i++) {
        kinds[judge_field(taken, index, i)]++;
        long year = year_in(field_of(first, i));
        years += year && (index + 1 == taken->rows.count || !year_in(field_of(first + 1, i))) &&
                 (years == 0 || labs(year - year_in(field_of(first, i - 1))) == 1);
    }
    if (kinds[FIELD_IS_NAME] == 0 && (years < 2 || years != kinds[FIELD_IS_VALUE]))
        return kinds[FIELD_IS_VALUE] + kinds[FIELD_IS_GAP] > 0 ? FIRST_IS_ROW : FIRST_MAY_BE_HEADER;
    if (kinds[FIELD_IS_VALUE] > years)
        return FIRST_IS_UNCLEAR;
    return kinds[FIELD_IS_NAME] + years > 1 ? FIRST_IS_PLAINLY_HEADER : FIRST_IS_HEADER;
}

/*
 * A title is comments and sparse rows. It is left out if a header follows, or if a blank line sets it apart
 * from a table; over a table without a header it must also have no number or date. But two rows of several
 * fields may be a table themselves, and `name,` may be a header over a row with one stray value.
 */
static void find_title(sample *taken, size_t width, size_t used) {
    const row *rows = taken->rows.items;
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
            has_value |= profile_of(taken, i, title, title, title + 1).fitting > 0;
    }
    first_row first = title ? judge_first(taken, title) : FIRST_IS_ROW;
    bool has_header =
        first >= (narrow > 0 || strchr(rows->text, ' ') ? FIRST_IS_HEADER : FIRST_IS_PLAINLY_HEADER);
    if (narrow == 0 &&
        (first == FIRST_IS_ROW || (first < FIRST_IS_HEADER && judge_first(taken, 0) >= FIRST_IS_HEADER)))
        return;
    bool is_apart = rows[title].line > rows[title - 1].line + 1 && title + 1 < taken->rows.count &&
                    (first != FIRST_IS_ROW || (narrow == title && !has_value));
    taken->title = title;
    taken->doubtful = comments < title && (several > 1 || !(is_apart || has_header));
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
    /* Below a lone word, or here and there, a delimiter is part of the values of one column. */
    const row *top = taken->rows.items;
    if (taken->doubtful && top->fields.count == 1 && (!whole || most < 2 || !strchr(top->text, ' '))) {
        taken->doubtful = false;
        taken->title = 0;
    } else if (first->fields.count > 1) {
        taken->rank = taken->doubtful ? RANK_DOUBTFUL : (whole ? RANK_EVEN : RANK_RAGGED) - (int)taken->title;
    }
}

/* Whether the rival is in its rows only as part of numbers or of prose. */
static bool explains(const sample *taken, char rival) {
    size_t first = taken->title + (judge_first(taken, taken->title) != FIRST_IS_ROW);
    for (size_t i = first; i < taken->rows.count; i++) {
        for (size_t j = 0; j < taken->rows.items[i].fields.count; j++) {
            const char *found = strchr(taken->rows.items[i].fields.items[j], rival);
            if (found && found[1] != ' ' && profile_of(taken, j, i, i, i + 1).strays)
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
    sk_error fault = {0}; /* in the very first row, with some delimiter */
    for (const char *delimiter = given ? given : delimiters; *delimiter; delimiter++) {
        sample taken = take_sample(file, detail, *delimiter);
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
    sample best = {0};
    if (!choose_delimiter(file, detail, given || !announces ? given : (char[]){top[4], '\0'}, &best, error))
        return false;
    if (best.rows.count == 0)
        return true;
    const row *first = &best.rows.items[best.title];
    if (best.doubtful)
        return sk_fail(error, SK_STATE_DATA,
                       "what is above line %" PRIu64 " may be a title (skip %" PRIu64 ") or data (skip 0)%s",
                       first->line, skip + best.title, SK_SET_OPTION("\"skip\" or \"delimiter\""));
    if (first->fields.count > SK_COLUMN_LIMIT)
        return sk_fail(error, SK_STATE_LIMIT, "it has more than %d columns", SK_COLUMN_LIMIT);
    const json_t *header = json_object_get(file->options, "header");
    first_row kind =
        header ? (json_is_true(header) ? FIRST_IS_HEADER : FIRST_IS_ROW) : judge_first(&best, best.title);
    if (kind == FIRST_IS_UNCLEAR)
        return sk_fail(error, SK_STATE_DATA,
                       "line %" PRIu64
                       " may be a header or a row" SK_SET_OPTION("\"header\" to true or false"),
                       first->line);
    *layout =
        (sk_layout){first->fields, first->used, kind != FIRST_IS_ROW, !header && kind < FIRST_IS_HEADER};

    bool spaced = layout->has_header && first->used > 1;
    for (size_t i = 1; i < first->used; i++)
        spaced &= *first->fields.items[i] == ' ';
    skip += best.title + layout->has_header;
    json_object_update_new(detail, json_pack("{sI sb}", "skip", (json_int_t)skip, "spaced", spaced));
    return !layout->has_header || json_object_set_new(detail, "header", json_string(first->text)) == 0 ||
           sk_fail(error, SK_STATE_DATA, "its header is not UTF-8");
}
