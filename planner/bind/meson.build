planner_sources += files(
  'access.c',
  'binder.c',
  'cache.c',
  'copy.c',
  'stand_ins.c',
  'statement.c',
  'tokens.c',
  'type_names.c',
)
