#include "skein/statistics.h"

#include "skein/report.h"

#include <string.h>

#define HEADER "{\"version\":1}"
#define GROWING_SHARE 0.1

static void begin_line(sk_buffer *text, sk_column column) {
    sk_buffer_add_text(text, "\n[");
    sk_json_add(text, json_string(column.name));
    sk_buffer_add_text(text, ",");
    sk_json_add(text, json_string(column.type));
    sk_buffer_add_text(text, ",");
}

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

const sk_column_statistics *sk_statistics_read(sk_arena *arena, const char *text, sk_column column) {
    if (text == NULL || strncmp(text, HEADER, strlen(HEADER)) != 0)
        return NULL;
    sk_buffer start = {0};
    begin_line(&start, column);
    const char *line = strstr(text, sk_buffer_text(&start));
    const char *rest = line != NULL ? line + start.size : "";
    sk_buffer_free(&start);
    json_t *facts = json_loadb(rest, strcspn(rest, "\n"), JSON_DISABLE_EOF_CHECK, NULL);
    if (facts == NULL)
        return NULL;
    sk_column_statistics *read = SK_NEW(arena, sk_column_statistics);
    *read = (sk_column_statistics){number_of(facts, "rows"),
                                   number_of(facts, "nulls"),
                                   number_of(facts, "distinct"),
                                   number_of(facts, "width"),
                                   sk_arena_text(arena, sk_member_text(facts, "least")),
                                   sk_arena_text(arena, sk_member_text(facts, "greatest"))};
    const char *key;
    json_t *share;
    json_object_foreach (json_object_get(facts, "heavy"), key, share)
        SK_PUSH(arena, read->heavy, (sk_heavy_key){sk_arena_text(arena, key), json_number_value(share)});
    json_decref(facts);
    return read;
}

void sk_statistics_write(sk_buffer *text, sk_column column, const sk_column_statistics *statistics) {
    json_t *heavy = json_object();
    SK_EACH (key, statistics->heavy)
        json_object_set_new(heavy, key->text, json_real(key->share));
    sk_buffer_add_text(text, text->size == 0 ? HEADER : "");
    begin_line(text, column);
    sk_json_add(text,
                json_pack("{sf sf sf sf ss* ss* so}", "rows", statistics->rows, "nulls", statistics->nulls,
                          "distinct", statistics->distinct, "width", statistics->width, "least",
                          statistics->least, "greatest", statistics->greatest, "heavy", heavy));
    sk_buffer_add_text(text, "]");
}

bool sk_statistics_grow(const sk_column_statistics *statistics) {
    return statistics->distinct > statistics->rows * GROWING_SHARE;
}
