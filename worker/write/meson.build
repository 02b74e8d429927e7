worker_sources += files(
  'bucket.c',
  'checksum.c',
  'statement.c',
  'write.c',
)
