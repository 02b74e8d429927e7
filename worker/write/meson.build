worker_sources += files(
  'bucket.c',
  'checksum.c',
  'file_jobs.c',
  'file_server.c',
  'folders.c',
  'iceberg.c',
  'statement.c',
  'write.c',
)
