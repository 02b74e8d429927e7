coordinator_sources += files(
  'history.c',
  'host.c',
  'peers.c',
  'planning.c',
  'query.c',
  'scheduler.c',
)

subdir('run')
