worker_sources += files(
  'formats.c',
  'part.c',
  'partition.c',
  'survey.c',
  'walk.c',
)
