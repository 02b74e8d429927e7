/*
 * Counts the distinct keys among a table's first rows, for a rule that must know how often they repeat. Until
 * the count is there, the aggregate or window that asked reads its input through a semi join with the
 * sample's keys. That join has no condition, so it only holds the node back.
 */
#ifndef SKEIN_PLANNER_REWRITE_KEY_SAMPLE_H
#define SKEIN_PLANNER_REWRITE_KEY_SAMPLE_H

#include "planner/logical/compose.h"

/*
 * Draws about `drawn` of the first `read` rows. `keys` are over the node's input. False if the plan is not
 * adaptive, the node has had a sample, or its input is more than a filtered and projected Parquet table.
 */
bool sk_sample_keys(sk_planner *planner, sk_node *node, sk_expressions keys, double read, double drawn);
/* Gives each node whose sample has been counted its `sampled_keys`, and its own input back. */
bool sk_read_key_samples(sk_planner *planner);
bool sk_awaits_sample(const sk_node *node);

#endif
