planner_sources += files(
  'align.c',
  'inline.c',
  'join_bounds.c',
  'not_in.c',
  'range_sort.c',
  'runtime_filter.c',
)
