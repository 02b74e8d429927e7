worker_sources += files(
  'write.c',
)
