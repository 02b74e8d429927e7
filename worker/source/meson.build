worker_sources += files(
  'format.c',
  'kinds.c',
  'scan.c',
  'sources.c',
)

subdir('folder')
subdir('parquet')
subdir('postgres')
subdir('text')
