coordinator_sources += files(
  'message.c',
  'variables.c',
)
