coordinator_sources += files(
  'message.c',
  'session.c',
  'variables.c',
  'zone.c',
)
