planner_sources += files(
  'aggregate.c',
  'distribute.c',
  'halves.c',
  'join.c',
  'leaf.c',
  'sort.c',
  'two_phase.c',
)
