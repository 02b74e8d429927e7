planner_sources += files(
  'access.c',
  'allowance.c',
  'binder.c',
  'cache.c',
  'calls.c',
  'copy.c',
  'macros.c',
  'qualify.c',
  'stand_ins.c',
  'statement.c',
  'tokens.c',
  'type_names.c',
)
