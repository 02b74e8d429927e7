worker_sources += files(
  'conversion.c',
  'describe.c',
  'describe_objects.c',
  'entries.c',
  'formats.c',
  'lister.c',
  'part.c',
  'partition.c',
  'removal.c',
  'tree.c',
  'walk.c',
)
