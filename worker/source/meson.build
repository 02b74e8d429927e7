worker_sources += files(
  'databases.c',
  'describers.c',
  'kinds.c',
  'reporter.c',
  'scan.c',
  'sources.c',
)

subdir('copy')
subdir('file')
subdir('folder')
subdir('lake')
subdir('parquet')
subdir('postgres')
subdir('text')
