coordinator_sources += files(
  'columns.c',
  'description.c',
  'file.c',
  'map.c',
  'merge.c',
  'pack.c',
  'problem.c',
  'splits.c',
  'state.c',
  'verdict.c',
  'version.c',
  'worker.c',
)
