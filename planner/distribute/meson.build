planner_sources += files(
  'aggregate.c',
  'distribute.c',
  'join.c',
  'leaf.c',
  'move.c',
  'sort.c',
  'two_phase.c',
)
