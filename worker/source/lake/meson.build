worker_sources += files(
  'deletes.c',
  'file.c',
  'folder.c',
  'masks.c',
  'projection.c',
  'scan.c',
  'source.c',
  'vector.c',
)
