coordinator_sources += files(
  'interval.c',
  'moment.c',
  'respell.c',
  'words.c',
)
