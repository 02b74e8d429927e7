planner_sources += files(
  'emit.c',
  'joins.c',
  'select.c',
)
