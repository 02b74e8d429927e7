planner_sources += files(
  'adopt.c',
  'algebra.c',
  'expression.c',
  'node.c',
  'planner.c',
  'prune.c',
  'scheme.c',
  'splits.c',
  'tree.c',
  'types.c',
  'workers.c',
)
