coordinator_sources += files(
  'log.c',
  'segments.c',
  'statement.c',
)
