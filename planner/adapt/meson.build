planner_sources += files(
  'analyzed_order.c',
  'build_side.c',
  'empty.c',
  'reorder.c',
)
