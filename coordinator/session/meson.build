coordinator_sources += files(
  'identity.c',
  'message.c',
  'session.c',
  'scope.c',
  'variables.c',
  'zone.c',
)
