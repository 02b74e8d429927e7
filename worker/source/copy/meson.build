worker_sources += files(
  'batch.c',
  'copy.c',
  'fields.c',
  'literals.c',
)
