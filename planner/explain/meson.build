planner_sources += files(
  'describe.c',
  'names.c',
  'profile.c',
  'render.c',
)
