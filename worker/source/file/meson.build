worker_sources += files(
  'format.c',
  'options.c',
)
