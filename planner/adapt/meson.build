planner_sources += files(
  'adapt.c',
  'balance.c',
  'build_side.c',
  'empty.c',
  'reorder.c',
  'skew.c',
  'small_first.c',
)
