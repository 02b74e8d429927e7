worker_sources += files(
  'bucket.c',
  'checksum.c',
  'iceberg.c',
  'statement.c',
  'write.c',
)
