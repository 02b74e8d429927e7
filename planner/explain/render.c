/* The plan's JSON object as text and as Graphviz dot. The object may come from another process. */
#include "skein/planner.h"
#include "skein/units.h"

#include <string.h>

enum {
    MOST_LISTED = 8,
    DEEPEST_INDENT = 100
};

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text == NULL ? "" : text;
}

static long long number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

/* Each item of an array, or its member `key`, between `before` and `after`. Nothing for an empty array. */
static void add_list(sk_buffer *text, const char *before, const json_t *array, const char *key,
                     const char *separator, const char *after) {
    size_t index;
    json_t *item;
    json_array_foreach (array, index, item) {
        sk_buffer_add_text(text, index == 0 ? before : separator);
        if (index == MOST_LISTED && key != NULL) {
            sk_buffer_format(text, "and %zu more", json_array_size(array) - index);
            break;
        }
        const json_t *value = key == NULL ? item : json_object_get(item, key);
        if (json_is_string(value))
            sk_buffer_add_text(text, json_string_value(value));
        else
            sk_buffer_format(text, "%lld", json_integer_value(value));
    }
    sk_buffer_add_text(text, json_array_size(array) == 0 ? "" : after);
}

static const json_t *output_exchange(const json_t *plan, const json_t *fragment) {
    size_t index;
    json_t *exchange;
    json_array_foreach (json_object_get(plan, "exchanges"), index, exchange)
        if (json_equal(json_object_get(exchange, "id"), json_object_get(fragment, "exchange")))
            return exchange;
    return NULL;
}

static void add_exchange(sk_buffer *text, const json_t *exchange) {
    sk_buffer_add_text(text, text_of(exchange, "kind"));
    add_list(text, "(", json_object_get(exchange, "keys"), NULL, ",", ")");
}

/* Every task of a fragment has the same registrations, with its own worker's numbers. */
static void add_registrations(sk_buffer *text, const json_t *tasks, const char *before) {
    size_t position;
    json_t *first;
    json_array_foreach (json_object_get(json_array_get(tasks, 0), "cte"), position, first) {
        sk_buffer_format(text, "%scte=%s(id=%lld", before, text_of(first, "role"), number_of(first, "id"));
        for (size_t i = 0; i < SK_MIN(json_array_size(tasks), (size_t)MOST_LISTED); i++) {
            const json_t *counts = json_array_get(json_object_get(json_array_get(tasks, i), "cte"), position);
            sk_buffer_format(text, " %s:sinks=%lld,sources=%lld", text_of(json_array_get(tasks, i), "worker"),
                             number_of(counts, "sink_num"), number_of(counts, "source_num"));
        }
        sk_buffer_add_text(text, json_array_size(tasks) > MOST_LISTED ? " ...)" : ")");
    }
}

static void add_sizes(sk_buffer *text, const json_t *fragment) {
    sk_buffer_format(text, "estimated=%lld", number_of(fragment, "estimated_rows"));
    if (json_object_get(fragment, "rows") != NULL)
        sk_buffer_format(text, " rows=%lld bytes=%s time=%.1fms", number_of(fragment, "rows"),
                         sk_format_size((uint64_t)number_of(fragment, "bytes")).text,
                         json_number_value(json_object_get(fragment, "time_ms")));
}

static void add_fragment_line(sk_buffer *text, const json_t *plan, const json_t *fragment) {
    const json_t *tasks = json_object_get(fragment, "tasks");
    sk_buffer_format(text, "FRAG %02lld: %-14s", number_of(fragment, "id"), text_of(fragment, "label"));
    add_list(text, " workers=[", tasks, "worker", " ", "]");
    const json_t *exchange = output_exchange(plan, fragment);
    if (exchange != NULL) {
        sk_buffer_add_text(text, " ");
        add_exchange(text, exchange);
        add_list(text, " to=", json_object_get(exchange, "to"), NULL, ",", "");
    }
    add_list(text, " scan=", json_object_get(fragment, "scans"), NULL, ",", "");
    if (number_of(fragment, "replica_files") > 0)
        sk_buffer_format(text, " replica_files=%lld", number_of(fragment, "replica_files"));
    add_registrations(text, tasks, " ");
    add_list(text, " does=[", json_object_get(fragment, "operators"), NULL, ", ", "]");
    sk_buffer_add_text(text, " ");
    add_sizes(text, fragment);
    sk_buffer_add_text(text, "\n");
}

static void add_profile(sk_buffer *text, const json_t *fragment) {
    size_t index;
    json_t *step;
    json_array_foreach (json_object_get(fragment, "profile"), index, step) {
        const char *detail = text_of(step, "detail");
        int indent = 2 + 2 * (int)SK_MIN(SK_MAX(number_of(step, "depth"), 0), DEEPEST_INDENT);
        sk_buffer_format(text, "%*s-> %s%s%s%s rows=%lld time=%.1fms\n", indent, "",
                         text_of(step, "operator"), *detail != '\0' ? " (" : "", detail,
                         *detail != '\0' ? ")" : "", number_of(step, "rows"),
                         json_number_value(json_object_get(step, "time_ms")));
    }
}

static void add_distinct_counts(sk_buffer *text, const json_t *exchange) {
    size_t index;
    json_t *column;
    json_array_foreach (json_object_get(exchange, "columns"), index, column)
        if (json_is_integer(json_object_get(column, "distinct"))) {
            add_list(text, "KEY of FRAG ", json_object_get(exchange, "from"), NULL, ",", ": ");
            sk_buffer_format(text, "%s distinct=%lld nulls=%lld\n", text_of(column, "name"),
                             number_of(column, "distinct"), number_of(column, "nulls"));
        }
}

void sk_explain_text(const json_t *explained, sk_buffer *text) {
    size_t index;
    json_t *item;
    if (json_is_string(json_object_get(explained, "fallback")))
        sk_buffer_format(text, "FALLBACK to one worker: %s\n", text_of(explained, "fallback"));
    json_array_foreach (json_object_get(explained, "fragments"), index, item) {
        add_fragment_line(text, explained, item);
        add_profile(text, item);
    }
    json_array_foreach (json_object_get(explained, "ctes"), index, item)
        sk_buffer_format(text, "CTE %lld (%s): %s, since %s\n", number_of(item, "id"), text_of(item, "name"),
                         text_of(item, "mode"), text_of(item, "reason"));
    json_array_foreach (json_object_get(explained, "exchanges"), index, item)
        add_distinct_counts(text, item);
    json_array_foreach (json_object_get(explained, "adaptations"), index, item)
        sk_buffer_format(text, "ADAPTED %s: %s\n", text_of(item, "rule"), text_of(item, "detail"));
}

/* Writes the label as a quoted dot string, and empties it. */
static void add_label(sk_buffer *text, sk_buffer *label) {
    sk_buffer_add_text(text, " [label=\"");
    for (const char *at = sk_buffer_text(label); *at != '\0'; at++) {
        if (strchr("\"\\\n", *at) != NULL)
            sk_buffer_add_text(text, "\\");
        sk_buffer_add(text, *at == '\n' ? "n" : at, 1);
    }
    sk_buffer_add_text(text, "\"];\n");
    label->size = 0;
}

static void add_cte_edges(sk_buffer *text, const json_t *fragment) {
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(json_array_get(json_object_get(fragment, "tasks"), 0), "cte"), index,
                        item) {
        if (strcmp(text_of(item, "role"), "sink") == 0)
            sk_buffer_format(text, "  f%lld -> cte%lld [style=dashed];\n", number_of(fragment, "id"),
                             number_of(item, "id"));
        else
            sk_buffer_format(text, "  cte%lld -> f%lld [style=dashed];\n", number_of(item, "id"),
                             number_of(fragment, "id"));
    }
}

static void add_fragment_node(sk_buffer *text, sk_buffer *label, const json_t *plan, const json_t *fragment) {
    long long id = number_of(fragment, "id");
    sk_buffer_format(text, "  f%lld", id);
    sk_buffer_format(label, "FRAG %02lld: %s", id, text_of(fragment, "label"));
    add_list(label, "\nworkers: ", json_object_get(fragment, "tasks"), "worker", " ", "");
    add_list(label, "\nscan: ", json_object_get(fragment, "scans"), NULL, ", ", "");
    add_registrations(label, json_object_get(fragment, "tasks"), "\n");
    sk_buffer_add_text(label, "\n");
    add_sizes(label, fragment);
    add_label(text, label);
    add_cte_edges(text, fragment);
    const json_t *exchange = output_exchange(plan, fragment);
    size_t index;
    json_t *reader;
    json_array_foreach (json_object_get(exchange, "to"), index, reader) {
        sk_buffer_format(text, "  f%lld -> f%lld", id, json_integer_value(reader));
        add_exchange(label, exchange);
        add_label(text, label);
    }
}

void sk_explain_dot(const json_t *explained, sk_buffer *text) {
    sk_buffer label = {0};
    size_t index;
    json_t *item;
    sk_buffer_add_text(text, "digraph plan {\n  rankdir=BT;\n  node [shape=ellipse];\n");
    json_array_foreach (json_object_get(explained, "ctes"), index, item) {
        sk_buffer_format(text, "  cte%lld", number_of(item, "id"));
        sk_buffer_format(&label, "CTE %s\n%s", text_of(item, "name"), text_of(item, "mode"));
        add_label(text, &label);
    }
    sk_buffer_add_text(text, "  node [shape=box];\n");
    json_array_foreach (json_object_get(explained, "fragments"), index, item)
        add_fragment_node(text, &label, explained, item);
    sk_buffer_add_text(text, "}\n");
    sk_buffer_free(&label);
}
