#include "coordinator/catalog/schema/conventions.h"

#include <string.h>

static const char *const marks[] = {".", ","};
static const char *const orders[] = {"dmy", "mdy"};

/* For each of two conventions, the first occurrence that shows it, or NULL. */
typedef struct {
    const sk_occurrence *shown[2];
} evidence;

static evidence gather(const char *const *conventions, const sk_occurrences *columns, size_t count) {
    evidence found = {0};
    for (size_t i = 0; i < count; i++) {
        SK_EACH (occurrence, columns[i]) {
            const char *shown = occurrence->column->reading.convention;
            for (size_t j = 0; shown && j < SK_COUNT(found.shown); j++)
                if (!found.shown[j] && strcmp(shown, conventions[j]) == 0)
                    found.shown[j] = occurrence;
        }
    }
    return found;
}

static const char *example(sk_arena *arena, const sk_occurrence *occurrence) {
    return sk_shape_example(arena, occurrence->shape, occurrence->column);
}

static bool adopt(sk_occurrence *occurrence, const char *convention) {
    for (size_t i = 0; convention && i < SK_COUNT(occurrence->column->either); i++) {
        if (strcmp(occurrence->column->either[i].convention, convention) == 0) {
            occurrence->reading = occurrence->column->either[i];
            return !occurrence->reading.misfits;
        }
    }
    return false;
}

/* Files may differ in their marks, so the same column in other files counts before the rest of the table. */
static const char *choose_mark(const sk_shape_column *column, evidence own, evidence table) {
    evidence best = own.shown[0] || own.shown[1] ? own : table;
    if (!best.shown[0] && !best.shown[1])
        return column->assumes;
    const char *mark = best.shown[0] && best.shown[1] ? NULL : marks[best.shown[1] != NULL];
    return mark && column->firm && column->assumes && strcmp(mark, column->assumes) != 0 ? NULL : mark;
}

static const char *settle_mark(sk_arena *arena, sk_occurrence *occurrence, evidence own, evidence table) {
    if (adopt(occurrence, choose_mark(occurrence->column, own, table)))
        return NULL;
    return sk_arena_format(
        arena,
        "in column \"%s\" of %s, %s may have decimals or thousands; set \"decimal\" to \".\" or "
        "\",\" for the table in _options.json",
        occurrence->column->name, occurrence->shape->file, example(arena, occurrence));
}

static const char *settle_order(sk_arena *arena, const char *table, sk_occurrence *occurrence,
                                evidence order) {
    if (adopt(occurrence, order.shown[0] ? orders[0] : order.shown[1] ? orders[1] : NULL))
        return NULL;
    return sk_arena_format(
        arena,
        "the date %s in %s may have the day or the month first; write dates as YYYY-MM-DD, or put "
        "{\"%s\": {\"date_order\": \"dmy\"}} (or \"mdy\") in _options.json in the data folder",
        example(arena, occurrence), occurrence->shape->file, table);
}

const char *sk_conventions_settle(sk_arena *arena, const char *table, const sk_occurrences *columns,
                                  size_t count) {
    evidence mark = gather(marks, columns, count);
    evidence order = gather(orders, columns, count);
    if (order.shown[0] && order.shown[1])
        return sk_arena_format(arena, "dates are in the order dmy in %s (%s), but mdy in %s (%s)",
                               order.shown[0]->shape->file, example(arena, order.shown[0]),
                               order.shown[1]->shape->file, example(arena, order.shown[1]));
    for (size_t i = 0; i < count; i++) {
        evidence own = gather(marks, &columns[i], 1);
        SK_EACH (occurrence, columns[i]) {
            const char *first = occurrence->column->either[0].convention;
            if (!first)
                continue;
            const char *problem = strcmp(first, orders[0]) == 0
                                      ? settle_order(arena, table, occurrence, order)
                                      : settle_mark(arena, occurrence, own, mark);
            if (problem)
                return problem;
        }
    }
    return NULL;
}
