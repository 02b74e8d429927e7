/*
 * A worker reports DuckDB's own operators, in whose facts a column is called k<id>_<position>. Here they get
 * the names of the query's tables and columns. Batches of one fragment may differ in their operators, as when
 * statistics make a filter needless for some, so an operator is known by what it is and what it reads.
 */
#include "planner/explain/profile.h"

#include "planner/explain/names.h"
#include "skein/report.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_DETAIL = 200
};

typedef struct step {
    const char *name;
    const char *detail;
    uint64_t rows;
    double seconds;
    SK_LIST(struct step *) inputs;
} step;

typedef struct {
    sk_arena *arena;
    const sk_fragment_plan *fragment;
} profiler;

static const char *fact(const json_t *reported, const char *name) {
    const char *text = sk_member_text(json_object_get(reported, "facts"), name);
    return text != NULL ? text : "";
}

/* ---- Columns ---- */

/* The end of the column name at `text`, or NULL if there is none. */
static const char *read_column(const char *text, sk_column_id *id) {
    char *end;
    if (text[0] != 'k' || !isdigit((unsigned char)text[1]))
        return NULL;
    *id = (sk_column_id)strtoul(text + 1, &end, 10);
    return *end == '_' ? end + 1 + strspn(end + 1, "0123456789") : NULL;
}

static const sk_node *node_with(const sk_node *root, sk_column_id id) {
    const sk_node *found = sk_tree_find_output(root, id) >= 0 ? root : NULL;
    for (size_t i = 0; found == NULL && i < root->children.count; i++)
        found = node_with(SK_CHILD(root, i), id);
    return found;
}

/* The text on one line, with the query's names for its columns. */
static const char *with_names(const profiler *self, const char *text) {
    sk_buffer named = {0};
    for (const char *at = text; *at != '\0';) {
        sk_column_id id;
        const char *end = at == text || !isalnum((unsigned char)at[-1]) ? read_column(at, &id) : NULL;
        const sk_node *node = end != NULL ? node_with(self->fragment->root->operation, id) : NULL;
        if (named.size >= LONGEST_DETAIL && *at == ' ') {
            sk_buffer_add_text(&named, " ...");
            break;
        }
        if (end != NULL)
            sk_buffer_add_text(&named, node == NULL
                                           ? "value"
                                           : sk_name_expression(self->arena, node,
                                                                sk_column_reference(self->arena, id, "")));
        else if (*at == '\n')
            sk_buffer_add_text(&named, " AND ");
        else
            sk_buffer_add(&named, at, 1);
        at = end != NULL ? end : at + 1;
    }
    return sk_buffer_finish(&named, self->arena);
}

/* ---- Joins ---- */

typedef struct {
    sk_arena *arena;
    sk_numbers columns;
    size_t found;
    const sk_node *join;
} join_search;

static void find_join(sk_planner *planner, sk_node *node, void *context) {
    join_search *search = context;
    sk_numbers compared = {0};
    (void)planner;
    SK_EACH (condition, node->conditions) {
        sk_expression_columns(search->arena, condition->left, &compared);
        sk_expression_columns(search->arena, condition->right, &compared);
    }
    SK_EACH (column, search->columns)
        if (!sk_numbers_contain(compared, *column))
            return;
    search->found++;
    search->join = node;
}

/* DuckDB's optimiser loses the names of some operands, so the planner's own join is the better witness. */
static const char *join_conditions(const profiler *self, const char *text) {
    join_search search = {self->arena};
    sk_column_id id;
    for (const char *at = text; *at != '\0'; at++)
        if (read_column(at, &id) != NULL)
            sk_numbers_add(self->arena, &search.columns, id);
    if (search.columns.count > 0)
        sk_tree_walk(NULL, self->fragment->root->operation, find_join, &search);
    if (search.found != 1)
        return with_names(self, text);
    sk_buffer named = {0};
    SK_EACH (condition, search.join->conditions)
        sk_buffer_format(&named, "%s%s %s %s", named.size > 0 ? " AND " : "",
                         sk_name_expression(self->arena, SK_CHILD(search.join, 0), condition->left),
                         condition->operation,
                         sk_name_expression(self->arena, SK_CHILD(search.join, 1), condition->right));
    return sk_buffer_finish(&named, self->arena);
}

/* ---- Leaves ---- */

/* Whether a list has the item, with `before` or nothing before it. */
static bool lists(const char *list, const char *item, char before) {
    for (const char *at = list; *item != '\0' && (at = strstr(at, item)) != NULL; at++)
        if ((at == list || at[-1] == before) && strchr("\n,", at[strlen(item)]) != NULL)
            return true;
    return false;
}

/* How much the facts of a scan say that it is this one: by its columns, and above all by its files. */
static size_t likeness(const sk_node *scan, const json_t *reported) {
    size_t points = 1;
    SK_EACH (column, scan->source_columns)
        points += lists(fact(reported, "Projections"), scan->table->columns.items[*column].name, '\n');
    SK_EACH (split, scan->scan->splits)
        if (lists(fact(reported, "Filename(s)"), (*split)->name, '/'))
            return SIZE_MAX;
    return points;
}

static const char *scanned_table(const profiler *self, const json_t *reported) {
    const sk_table *best = NULL;
    size_t most = 0;
    SK_EACH (leaf, self->fragment->leaves) {
        const sk_node *scan = (*leaf)->operation;
        size_t points = (*leaf)->stage == NULL ? likeness(scan, reported) : 0;
        if (points >= most && points > 0)
            best = points > most || best == scan->table ? scan->table : NULL;
        most = SK_MAX(most, points);
    }
    return best != NULL ? best->name : "";
}

static const char *read_stage(const profiler *self, const json_t *reported) {
    const sk_physical *found = NULL;
    size_t readers = 0;
    sk_column_id id;
    bool named = read_column(fact(reported, "Projections"), &id) != NULL;
    SK_EACH (leaf, self->fragment->leaves)
        if ((*leaf)->stage != NULL && (!named || sk_tree_find_output((*leaf)->operation, id) >= 0)) {
            found = *leaf;
            readers++;
        }
    if (readers != 1)
        return "";
    sk_buffer text = {0};
    SK_EACH (writer, found->stage->cut->fragments)
        sk_buffer_format(&text, "%s%u", text.size == 0 ? "fragment " : ",", (*writer)->id);
    return sk_buffer_finish(&text, self->arena);
}

/* ---- One batch's operators ---- */

static const char *plain_words(sk_arena *arena, const char *name) {
    char *words = sk_arena_text(arena, name);
    for (char *letter = words; *letter != '\0'; letter++)
        *letter = (char)(*letter == '_' ? ' ' : tolower((unsigned char)*letter));
    return words;
}

static void label(const profiler *self, const json_t *reported, const char *type, step *made) {
    const char *function = fact(reported, "Function");
    const char *join = fact(reported, "Join Type");
    made->name = plain_words(self->arena, type);
    made->detail = with_names(self, fact(reported, "__expression__"));
    if (strcmp(function, "SKEIN_INPUT") == 0) {
        made->name = "read";
        made->detail = read_stage(self, reported);
    } else if (sk_word_among(function, "RANGE GENERATE_SERIES UNNEST REPEAT JSON_EACH JSON_TREE")) {
        made->name = plain_words(self->arena, function);
    } else if (strcmp(type, "TABLE_SCAN") == 0) {
        made->name = "scan";
        made->detail = scanned_table(self, reported);
    } else if (sk_word_among(type, "HASH_GROUP_BY PERFECT_HASH_GROUP_BY PARTITIONED_AGGREGATE "
                                   "UNGROUPED_AGGREGATE")) {
        made->name = "aggregate";
    } else if (strcmp(type, "PROJECTION") == 0) {
        made->name = strstr(fact(reported, "__projections__"), "skein_sink(") != NULL ? "output" : "compute";
    } else if (join[0] != '\0') {
        const char *on = fact(reported, fact(reported, "Conditions")[0] != '\0' ? "Conditions" : "Condition");
        made->detail = sk_arena_format(self->arena, "%s%s%s", plain_words(self->arena, join),
                                       on[0] != '\0' ? " on " : "", join_conditions(self, on));
    }
}

/* Whether a projection does more than to pick columns, or to pack and unpack them for DuckDB's own sake. */
static bool computes(const json_t *reported) {
    const char *line = fact(reported, "__projections__");
    for (; *line != '\0'; line += strspn(line, "\n")) {
        if (*line != '#' && !read_column(line, &(sk_column_id){0}) && strstr(line, "__internal_") != line)
            return true;
        line += strcspn(line, "\n");
    }
    return false;
}

/* Adds operators to the inputs of `parent`, which takes over the time of those that are not worth a line. */
static void add_inputs(const profiler *self, const json_t *list, step *parent) {
    size_t index;
    const json_t *reported;
    json_array_foreach (list, index, reported) {
        const char *type = sk_member_text(reported, "type");
        step *made = SK_NEW(self->arena, step);
        label(self, reported, type != NULL ? type : "", made);
        bool projects = strcmp(made->name, "compute") == 0;
        if (projects && (!computes(reported) || sk_word_among(parent->name, "compute output"))) {
            made = parent;
        } else {
            made->rows = sk_member_count(reported, "rows");
            SK_PUSH(self->arena, parent->inputs, made);
        }
        made->seconds += json_number_value(json_object_get(reported, "seconds"));
        add_inputs(self, json_object_get(reported, "inputs"), made);
        /* The aggregate above the output only counts its rows. */
        if (made != parent && made->inputs.count == 1 && strcmp(made->inputs.items[0]->name, "output") == 0)
            *made = *made->inputs.items[0];
    }
}

/* ---- Adding batches up ---- */

/* A filter's text may hold the bounds of its batch. */
static bool is_alike(const step *left, const step *right) {
    return strcmp(left->name, right->name) == 0 &&
           (strcmp(left->name, "filter") == 0 || strcmp(left->detail, right->detail) == 0);
}

/* Whether the operator is like `top`, or like one that only single inputs lead to from there. */
static bool leads_to(const step *top, const step *wanted) {
    return is_alike(top, wanted) || (top->inputs.count == 1 && leads_to(top->inputs.items[0], wanted));
}

static void merge_inputs(sk_arena *arena, step *total, const step *more) {
    for (size_t i = 0; i < more->inputs.count; i++) {
        step *added = more->inputs.items[i];
        step **place = i < total->inputs.count ? &total->inputs.items[i] : NULL;
        if (place != NULL && leads_to(*place, added)) {
            step *same = *place;
            for (; !is_alike(same, added); same = same->inputs.items[0])
                same->rows += added->rows; /* the batch did without it, so all of its rows passed */
            same->rows += added->rows;
            same->seconds += added->seconds;
            same->detail = strcmp(same->detail, added->detail) == 0 ? same->detail : "";
            merge_inputs(arena, same, added);
        } else if (place != NULL && leads_to(added, *place)) {
            step earlier = {.inputs = {(step *[]){*place}, 1}};
            *place = added;
            merge_inputs(arena, &(step){.inputs = {place, 1}}, &earlier);
        } else {
            size_t other = 0;
            while (other < total->inputs.count &&
                   (other < more->inputs.count || !is_alike(total->inputs.items[other], added)))
                other++;
            if (other == total->inputs.count)
                SK_PUSH(arena, total->inputs, added);
            else
                merge_inputs(arena, &(step){.inputs = {total->inputs.items + other, 1}},
                             &(step){.inputs = {&added, 1}});
        }
    }
}

static void list_inputs(const step *parent, int depth, json_t *list) {
    SK_EACH (input, parent->inputs) {
        json_array_append_new(list,
                              json_pack("{ss ss si sI sf}", "operator", (*input)->name, "detail",
                                        (*input)->detail, "depth", depth, "rows", (json_int_t)(*input)->rows,
                                        "time_ms", round((*input)->seconds * 1e6) / 1000));
        list_inputs(*input, depth + 1, list);
    }
}

json_t *sk_describe_profile(const sk_fragment *fragment, sk_progress_list tasks) {
    profiler self = {sk_arena_create(), fragment->plan};
    step total = {0};
    SK_EACH (task, tasks)
        SK_EACH (profile, task->profiles) {
            json_t *reported = json_loads(*profile, 0, NULL);
            step batch = {.name = ""};
            add_inputs(&self, reported, &batch);
            merge_inputs(self.arena, &total, &batch);
            json_decref(reported);
        }
    json_t *list = total.inputs.count > 0 ? json_array() : NULL;
    list_inputs(&total, 0, list);
    sk_arena_destroy(self.arena);
    return list;
}
