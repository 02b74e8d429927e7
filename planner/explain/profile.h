/* The operators of one fragment as they ran, with their rows and time added up over its batches. */
#ifndef SKEIN_PLANNER_EXPLAIN_PROFILE_H
#define SKEIN_PLANNER_EXPLAIN_PROFILE_H

#include "planner/fragment/fragment.h"

/* A new array of the operators, each before its inputs; or NULL if none of the fragment's tasks was profiled.
 */
json_t *sk_describe_profile(const sk_fragment *fragment, sk_progress_list tasks);

#endif
