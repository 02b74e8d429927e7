worker_sources += files(
  'part.c',
  'partition.c',
  'survey.c',
  'walk.c',
)
