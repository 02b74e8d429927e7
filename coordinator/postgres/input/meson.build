coordinator_sources += files(
  'interval.c',
  'moment.c',
  'words.c',
)
