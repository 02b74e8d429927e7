coordinator_sources += files(
  'history.c',
  'planning.c',
  'query.c',
  'recovery.c',
  'results.c',
  'run.c',
  'scheduler.c',
)
