planner_sources += files(
  'cost.c',
  'estimate.c',
  'selectivity.c',
)
