worker_sources += files(
  'format.c',
  'names.c',
  'options.c',
)
