planner_sources += files(
  'build_side.c',
  'empty.c',
  'reorder.c',
)
