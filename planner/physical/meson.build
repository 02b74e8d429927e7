planner_sources += files(
  'assignment.c',
  'exchange.c',
  'locus.c',
  'physical.c',
  'skew.c',
)
