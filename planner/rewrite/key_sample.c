#include "planner/rewrite/key_sample.h"

#include "planner/cost/estimate.h"
#include "planner/logical/splits.h"

#include <math.h>

/* A projection of the keys straight over the scan, or NULL. A computed key may fail on a row that a filter
 * drops, and a filter that keeps few rows would have one task read the whole table. */
static sk_node *keys_over_scan(sk_planner *planner, sk_node *input, sk_expressions keys) {
    sk_node *project = sk_tree_project(planner, input);
    SK_EACH (key, keys)
        sk_add_column(planner, project, *key);
    while (input = SK_CHILD(project = sk_absorb_projections(planner, project), 0),
           input->kind == SK_NODE_FILTER) {
        SK_EACH (key, project->expressions)
            if ((*key)->kind == SK_EXPRESSION_CALL)
                return NULL;
        SK_CHILD(project, 0) = SK_CHILD(input, 0);
    }
    bool is_columnar = input->kind == SK_NODE_SCAN && input->scan->splits.count > 0 &&
                       input->scan->splits.items[0]->bounds != NULL;
    return is_columnar && !sk_has_volatile(project) ? sk_tree_clone(planner, project) : NULL;
}

bool sk_sample_keys(sk_planner *planner, sk_node *node, sk_expressions keys, double read, double drawn) {
    sk_node *project = planner->adaptive && node->sampled_rows == 0
                           ? keys_over_scan(planner, SK_CHILD(node, 0), keys)
                           : NULL;
    if (project == NULL)
        return false;
    sk_node *scan = SK_CHILD(project, 0);
    scan->undivided = true;
    read = ceil(SK_MAX(SK_MIN(read, scan->scan->rows), 1));
    sk_node *first = SK_CHILD(project, 0) = sk_tree_node(planner, SK_NODE_LIMIT, scan, NULL);
    first->limit = (uint64_t)read;
    if (drawn < read)
        SK_CHILD(project, 0) = sk_draw_rows(planner, first, drawn / read);
    node->sampled_rows = SK_MIN(drawn, read);

    sk_node *distinct = sk_group(planner, project, sk_first_outputs(planner, project, keys.count));
    /* The join must pass every row even if none was drawn, so there is one row more than there are keys. */
    sk_node *branches[] = {sk_tree_project(planner, distinct),
                           sk_tree_node(planner, SK_NODE_VALUES, NULL, NULL)};
    sk_add_column(planner, branches[0], sk_constant(planner->arena, "BOOLEAN", "true", "true"));
    sk_tree_add_output(planner, branches[1], "BOOLEAN");
    branches[1]->text = "SELECT true";
    branches[1]->rows = 1;
    sk_node *sample = sk_union_all(planner, (sk_nodes){branches, SK_COUNT(branches)});
    sk_tree_share(planner, sample, "key sample");
    SK_CHILD(node, 0) = sk_tree_join(planner, SK_JOIN_SEMI, SK_CHILD(node, 0), sample);
    SK_CHILD(node, 0)->is_filter = true;
    return true;
}

bool sk_awaits_sample(const sk_node *node) {
    const sk_node *join = node->sampled_rows > 0 ? SK_CHILD(node, 0) : node;
    return join != node && join->is_filter && join->conditions.count == 0;
}

/* The number of equally likely keys from which `rows` draws would show `seen`. */
static double keys_behind(double rows, double seen) {
    double keys = SK_MAX(seen, 1);
    while (keys < rows * rows && keys * -expm1(-rows / keys) < seen - 0.5)
        keys *= 1.1;
    return keys;
}

static void read_sample(sk_planner *planner, sk_node *node, void *changed) {
    const sk_stored *sample =
        sk_awaits_sample(node) ? sk_finished_input(SK_CHILD(SK_CHILD(node, 0), 1)) : NULL;
    if (sample == NULL)
        return;
    node->sampled_keys = keys_behind(node->sampled_rows, (double)sample->rows - 1);
    SK_CHILD(node, 0) = SK_CHILD(SK_CHILD(node, 0), 0);
    sk_planner_note(planner, "key_sample", "%.0f keys in %.0f rows suggest %.0f keys",
                    (double)sample->rows - 1, node->sampled_rows, node->sampled_keys);
    *(bool *)changed = true;
}

bool sk_read_key_samples(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, read_sample, &changed);
    return changed;
}
