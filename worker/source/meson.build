worker_sources += files(
  'kinds.c',
  'scan.c',
  'sources.c',
)

subdir('file')
subdir('folder')
subdir('lake')
subdir('parquet')
subdir('postgres')
subdir('text')
