coordinator_sources += files(
  'message.c',
  'session.c',
  'scope.c',
  'variables.c',
  'zone.c',
)
