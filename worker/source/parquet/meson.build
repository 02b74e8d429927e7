worker_sources += files(
  'parquet.c',
)
