planner_sources += files(
  'describe.c',
  'names.c',
  'render.c',
)
