#include "coordinator/catalog/schema/dialects.h"

#include <string.h>

/* One shape's columns, without those of folders. */
typedef struct {
    size_t width;
    size_t shared; /* with the model, which is the first shape that has columns */
    bool presumed;
} tally;

/* Two first rows of data may share a value or two, but then they are equally wide. */
static bool disagrees(const tally *own, const tally *model) {
    return (own->presumed || model->presumed) && own->width > 0 &&
           (own->shared == 0 || (own->width == model->width && 2 * own->shared < own->width));
}

/* "bo,Paris" passes for a header, but not if the next file begins with "cy,Rome". */
static const char *check_headers(sk_arena *arena, const sk_table_shape *shapes, size_t shape_count,
                                 const sk_occurrences *columns, size_t column_count) {
    const sk_table_shape *model = NULL;
    tally *tallies = SK_NEW_ARRAY(arena, tally, shape_count);
    for (size_t i = 0; i < column_count; i++) {
        SK_EACH (occurrence, columns[i]) {
            if (occurrence->column->folder)
                continue;
            model = model ? model : occurrence->shape;
            tally *own = &tallies[occurrence->shape - shapes];
            own->width++;
            own->shared += columns[i].items->shape == model;
            own->presumed |= occurrence->column->presumed;
        }
    }
    for (size_t i = 0; model && i < shape_count; i++)
        if (&shapes[i] != model && disagrees(&tallies[i], &tallies[model - shapes]))
            return sk_arena_format(
                arena,
                "%s and %s name their columns differently, so a first row may be a header or a row; "
                "give every file a header or none, and set \"header\" for the table in _options.json",
                model->file, shapes[i].file);
    return NULL;
}

/* One program wrote the parts of a table, but a part shows its quoting only if a value happens to need it. */
static const char *check_quoting(sk_arena *arena, const sk_table_shape *shapes, size_t count) {
    static const struct {
        const char *option;
        const char *value;
        const char *habit;
    } departures[] = {{"escape", "\\\\", "escapes with backslashes"}, {"quote", "", "has no quoting"}};
    for (size_t i = 0; i < SK_COUNT(departures); i++) {
        const char *needing = NULL;
        const char *doubting = NULL;
        for (size_t j = 0; j < count; j++) {
            SK_EACH (column, shapes[j].shape->columns) {
                needing = strstr(column->needs, departures[i].option) ? shapes[j].file : needing;
                doubting = strstr(column->doubts, departures[i].option) ? shapes[j].file : doubting;
            }
        }
        if (needing && doubting)
            return sk_arena_format(arena,
                                   "%s %s, and %s can be read that way or as RFC 4180; if they are alike, "
                                   "set \"%s\" to \"%s\" for the table in _options.json",
                                   needing, departures[i].habit, doubting, departures[i].option,
                                   departures[i].value);
    }
    return NULL;
}

const char *sk_dialects_check(sk_arena *arena, const sk_table_shape *shapes, size_t shape_count,
                              const sk_occurrences *columns, size_t column_count) {
    const char *problem = check_headers(arena, shapes, shape_count, columns, column_count);
    return problem ? problem : check_quoting(arena, shapes, shape_count);
}
