worker_sources += files(
  'kinds.c',
)
