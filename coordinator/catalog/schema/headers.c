#include "coordinator/catalog/schema/headers.h"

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

const char *sk_headers_check(sk_arena *arena, const sk_table_shape *shapes, size_t shape_count,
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
