worker_sources += files(
  'kinds.c',
)

subdir('postgres')
