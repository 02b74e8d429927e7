worker_sources += files(
  'describe.c',
  'postgres.c',
  'reader.c',
  'scan.c',
  'server.c',
  'snapshot.c',
  'types.c',
)
