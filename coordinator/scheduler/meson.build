coordinator_sources += files(
  'admission.c',
  'groups.c',
  'history.c',
  'host.c',
  'peers.c',
  'planning.c',
  'query.c',
  'scheduler.c',
)

subdir('run')
