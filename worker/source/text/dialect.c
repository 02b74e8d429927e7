/* Finds the delimiter of a text file, and the rows of title above its table. */
#include "worker/source/text/records.h"
#include "worker/source/text/values.h"

#include <string.h>
#include <strings.h>

enum {
    SAMPLE_ROWS = 256
};

/* In order of preference: commas turn up in values far more often than the first two. */
static const char delimiters[] = "\t;,|";

typedef struct {
    size_t width;
    size_t filled;
    size_t used;
    size_t typed; /* fields that are numbers, dates and the like */
    bool comment;
    bool spaced; /* each field but the first begins with a space */
} row_outline;

typedef struct {
    row_outline rows[SAMPLE_ROWS];
    size_t count;
    size_t width;    /* the commonest above 1, or 1 */
    size_t agreeing; /* rows of that width */
    char announced;  /* by a first line such as sep=; */
} sample;

size_t sk_count_typed(const char *field, size_t width) {
    size_t typed = 0;
    for (size_t i = 0; i < width; i++, field = sk_next_field(field)) {
        sk_profile profile = {0};
        sk_profile_add(&profile, field);
        typed += sk_profile_is_typed(&profile);
    }
    return typed;
}

static row_outline outline(const sk_records *records) {
    const char *fields = records->text.data;
    bool spaced = records->width > 1;
    const char *field = sk_next_field(fields);
    for (size_t i = 1; i < records->width; i++, field = sk_next_field(field))
        spaced &= *field == ' ';
    return (row_outline){records->fault ? 0 : records->width,    records->filled, records->used,
                         sk_count_typed(fields, records->width), *fields == '#',  spaced};
}

static void find_width(sample *taken) {
    taken->width = 1;
    for (size_t i = 0; i < taken->count; i++) {
        size_t width = taken->rows[i].width;
        size_t agreeing = 0;
        for (size_t j = 0; j < taken->count; j++)
            agreeing += taken->rows[j].width == width;
        if (width > 1 && agreeing >= taken->agreeing) {
            taken->width = width;
            taken->agreeing = agreeing;
        }
    }
}

/* A file of one column may hold a delimiter here and there, but a table has them on every row below its
 * title. */
static bool is_table(const sample *taken) {
    size_t first = 0;
    while (first < taken->count && taken->rows[first].width == 1)
        first++;
    size_t narrow = 0;
    for (size_t i = first; i < taken->count; i++)
        narrow += taken->rows[i].width == 1;
    return taken->agreeing > 0 && (first == 0 || (taken->agreeing >= 2 && narrow < taken->agreeing));
}

static bool take_sample(const sk_data_file *file, const sk_text_form *form, char delimiter, sample *taken,
                        sk_error *error) {
    sk_records records = {sk_text_open(file, form, error), {delimiter, .quoted = true}};
    if (!records.input)
        return false;
    for (; taken->count < SAMPLE_ROWS && sk_records_next(&records); taken->count++) {
        taken->rows[taken->count] = outline(&records);
        const char *first = records.text.data;
        if (taken->count == 0 && strncasecmp(first, "sep=", 4) == 0 && records.text.size == 6)
            taken->announced = first[4] ? first[4] : delimiter;
    }
    find_width(taken);
    sk_buffer_free(&records.text);
    return sk_text_close(records.input, form, error);
}

/* Taking a header or a row for a title would lose it silently, so this asks for good evidence. */
static size_t count_title_rows(const sample *taken) {
    size_t used = 0;
    for (size_t i = 0; i < taken->count; i++)
        if (taken->rows[i].width == taken->width)
            used = SK_MAX(used, taken->rows[i].used);
    size_t title = 0;
    bool lone_texts = true;
    for (; title < taken->count && taken->rows[title].used != used; title++) {
        const row_outline *row = &taken->rows[title];
        lone_texts &= row->comment || (row->filled == 1 && row->typed == 0);
    }
    if (used < 2 || title == taken->count)
        return 0;
    const row_outline *header = &taken->rows[title];
    if (lone_texts && (used >= 3 || header->typed == 0))
        return title;
    bool tops_values = title + 1 < taken->count && header[1].typed > 0;
    return header->typed == 0 && header->filled == used && tops_values ? title : 0;
}

bool sk_dialect_detect(const sk_data_file *file, const sk_text_form *form, sk_dialect *dialect,
                       sk_error *error) {
    const char *given = sk_member_text(file->options, "delimiter");
    const char *candidates = given ? given : delimiters;
    /* With one column, a comma in a .csv file is an error, and in a .tsv file it is text. */
    *dialect = (sk_dialect){given ? *given : strcasestr(strrchr(file->path, '/'), ".tsv") ? '\t' : ',', true};
    size_t best = 0;
    for (const char *candidate = candidates; *candidate; candidate++) {
        sample *taken = SK_NEW(file->arena, sample);
        if (!take_sample(file, form, *candidate, taken, error))
            return false;
        if (taken->announced == *candidate) {
            *dialect = (sk_dialect){*candidate, true, SK_MAX(count_title_rows(taken), 1)};
            break;
        }
        if (is_table(taken) && taken->agreeing > best) {
            best = taken->agreeing;
            size_t title = count_title_rows(taken);
            *dialect = (sk_dialect){*candidate, true, title,
                                    taken->rows[title].spaced && taken->rows[title].typed == 0};
        }
    }
    dialect->null = sk_member_text(file->options, "null");
    if (json_object_get(file->options, "skip"))
        dialect->skipped = sk_member_count(file->options, "skip");
    return true;
}
