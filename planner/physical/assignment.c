#include "planner/physical/assignment.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    POINTS_PER_WORKER = 32,
    STRETCH_BITS = 20 /* splits of one file that begin within so many rows prefer the same worker */
};

#define MOST_OVERLOAD 1.05

double sk_water_level(const double *loads, sk_numbers workers, double amount) {
    /* Each round leaves out the workers that are already above the last round's level. */
    double level = __builtin_inf();
    for (size_t before = SIZE_MAX;;) {
        double total = amount;
        size_t below = 0;
        SK_EACH (worker, workers) {
            total += loads[*worker] <= level ? loads[*worker] : 0;
            below += loads[*worker] <= level;
        }
        if (below == before || below == 0)
            return level;
        level = total / (double)below;
        before = below;
    }
}

static double weight(const sk_split *split) {
    return (double)split->rows + 1;
}

/* Deals the splits [first, end), which have the same holders, a stretch to each, up to a common level. */
static void assign_run(const sk_planner *planner, sk_split_assignment *assignment, size_t first, size_t end,
                       double *loads, uint32_t *room) {
    const sk_split **splits = assignment->scan->splits.items;
    sk_numbers holders = {.items = room};
    SK_EACH (worker, splits[first]->workers)
        if (sk_workers_has(planner->usable, *worker))
            holders.items[holders.count++] = *worker;
    double total = 0;
    for (size_t i = first; i < end; i++)
        total += weight(splits[i]);
    double level = sk_water_level(loads, holders, total);
    size_t at = 0;
    double open = SK_MAX(level - loads[holders.items[0]], 0);
    for (size_t i = first; i < end; i++) {
        /* What one worker has too much or too little is carried to the next, so that errors do not add up. */
        while (open < weight(splits[i]) / 2 && at + 1 < holders.count) {
            at++;
            open += SK_MAX(level - loads[holders.items[at]], 0);
        }
        uint32_t worker = holders.items[at];
        SK_PUSH(planner->arena, assignment->splits[worker], (uint32_t)i);
        sk_workers_add(assignment->readers, worker);
        loads[worker] += weight(splits[i]);
        open -= weight(splits[i]);
    }
}

typedef struct {
    uint64_t position;
    uint32_t worker;
} ring_point;
typedef SK_LIST(ring_point) ring;

static int by_position(const void *left, const void *right) {
    uint64_t a = ((const ring_point *)left)->position;
    uint64_t b = ((const ring_point *)right)->position;
    return (a > b) - (a < b);
}

static ring make_ring(const sk_planner *planner, sk_numbers holders) {
    ring points = {0};
    SK_EACH (worker, holders) {
        const char *name = planner->cluster->workers.items[*worker].name;
        for (uint64_t i = 0; i < POINTS_PER_WORKER && sk_workers_has(planner->usable, *worker); i++)
            SK_PUSH(planner->arena, points,
                    (ring_point){XXH3_64bits_withSeed(name, strlen(name), i), *worker});
    }
    if (points.count > 0)
        qsort(points.items, points.count, sizeof *points.items, by_position);
    return points;
}

static size_t first_point_from(ring points, uint64_t position) {
    size_t low = 0;
    for (size_t high = points.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (points.items[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/*
 * Deals the splits [first, end) of a store by consistent hashing with bounded loads. A split then goes to the
 * worker that has it cached, whatever else the query prunes, and few move when a worker comes or goes.
 */
static void assign_by_affinity(const sk_planner *planner, sk_split_assignment *assignment, size_t first,
                               size_t end, double *loads) {
    const sk_split **splits = assignment->scan->splits.items;
    ring points = make_ring(planner, splits[first]->workers);
    double most = 0;
    SK_EACH (point, points)
        most += loads[point->worker];
    for (size_t i = first; i < end; i++)
        most += weight(splits[i]) * POINTS_PER_WORKER;
    most *= MOST_OVERLOAD / (double)points.count;
    for (size_t i = first; i < end && points.count > 0; i++) {
        const char *locator = splits[i]->locator;
        size_t at = first_point_from(
            points, XXH3_64bits_withSeed(locator, strlen(locator), splits[i]->first >> STRETCH_BITS));
        while (loads[points.items[at % points.count].worker] >= most)
            at++;
        uint32_t worker = points.items[at % points.count].worker;
        SK_PUSH(planner->arena, assignment->splits[worker], (uint32_t)i);
        sk_workers_add(assignment->readers, worker);
        loads[worker] += weight(splits[i]);
    }
}

/* The holder that comes next after this worker, going round. */
static uint32_t stand_in(const sk_split *split, uint32_t worker) {
    uint32_t nearest = UINT32_MAX;
    SK_EACH (holder, split->workers)
        nearest = SK_MIN(nearest, *holder - worker - 1);
    return nearest;
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Puts together the splits that one other worker holds too, so that they can move to it as one batch. */
static void group_by_stand_in(const sk_scan *scan, sk_numbers splits, uint32_t worker) {
    uint64_t *keys = sk_allocate(splits.count * sizeof *keys);
    for (size_t i = 0; i < splits.count; i++)
        keys[i] = (uint64_t)stand_in(scan->splits.items[splits.items[i]], worker) << 32U | splits.items[i];
    qsort(keys, splits.count, sizeof *keys, ascending);
    for (size_t i = 0; i < splits.count; i++)
        splits.items[i] = (uint32_t)keys[i];
    free(keys);
}

/* A new assignment has no `splits` yet. */
static sk_split_assignment *find_or_add(sk_physical_plan *plan, const sk_scan *scan,
                                        const sk_scheme *ranges) {
    SK_EACH (known, plan->assignments)
        if ((*known)->scan == scan && (*known)->ranges == ranges)
            return *known;
    sk_split_assignment *added = SK_NEW(plan->arena, sk_split_assignment);
    *added = (sk_split_assignment){scan, ranges};
    SK_PUSH(plan->arena, plan->assignments, added);
    return added;
}

const sk_split_assignment *sk_assign_to_workers(sk_physical_plan *plan, const sk_scan *scan) {
    sk_split_assignment *assignment = find_or_add(plan, scan, NULL);
    if (assignment->splits != NULL)
        return assignment;
    size_t workers = plan->planner->cluster->workers.count;
    assignment->splits = SK_NEW_ARRAY(plan->arena, sk_numbers, workers);
    assignment->readers = sk_workers_none(plan->arena, workers);
    double *loads = SK_NEW_ARRAY(plan->arena, double, workers);
    uint32_t *room = SK_NEW_ARRAY(plan->arena, uint32_t, workers);
    /* Splits with one holder have no choice, so they go first and the others fill in around them. */
    for (int pinned = 1; pinned >= 0; pinned--) {
        for (size_t first = 0, end = 0; first < scan->splits.count; first = end) {
            while (end < scan->splits.count &&
                   sk_same_holders(scan->splits.items[first], scan->splits.items[end]))
                end++;
            if ((scan->splits.items[first]->workers.count == 1) != pinned)
                continue;
            if (scan->splits.items[first]->anywhere && !pinned)
                assign_by_affinity(plan->planner, assignment, first, end, loads);
            else
                assign_run(plan->planner, assignment, first, end, loads, room);
        }
    }
    if (!sk_workers_cover(scan->holders, assignment->readers))
        for (uint32_t worker = 0; worker < workers; worker++)
            group_by_stand_in(scan, assignment->splits[worker], worker);
    return assignment;
}

const sk_split_assignment *sk_assign_to_ranges(sk_physical_plan *plan, const sk_scan *scan) {
    sk_split_assignment *assignment = find_or_add(plan, scan, scan->aligned);
    if (assignment->splits != NULL)
        return assignment;
    assignment->splits = SK_NEW_ARRAY(plan->arena, sk_numbers, scan->aligned->owners.count);
    for (uint32_t i = 0; i < scan->splits.count; i++) {
        if (scan->aligned->kind == SK_SCHEME_BUCKET) {
            SK_PUSH(plan->arena, assignment->splits[scan->splits.items[i]->bucket], i);
            continue;
        }
        sk_bounds bounds = scan->splits.items[i]->bounds[scan->aligned_column];
        size_t last = sk_range_of(scan->aligned, bounds.greatest);
        for (size_t range = sk_range_of(scan->aligned, bounds.least); range <= last; range++)
            SK_PUSH(plan->arena, assignment->splits[range], i);
    }
    return assignment;
}
