planner_sources += files(
  'adopt.c',
  'align.c',
  'inline.c',
  'join_bounds.c',
  'not_in.c',
  'prune.c',
  'range_sort.c',
  'runtime_filter.c',
)
