worker_sources += files(
  'describe.c',
  'entries.c',
  'formats.c',
  'lister.c',
  'part.c',
  'partition.c',
  'removal.c',
  'tree.c',
  'walk.c',
)
