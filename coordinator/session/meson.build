coordinator_sources += files(
  'activity.c',
  'identity.c',
  'message.c',
  'session.c',
  'scope.c',
  'variables.c',
  'zone.c',
)
