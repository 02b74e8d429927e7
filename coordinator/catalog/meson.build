coordinator_sources += files(
  'commit.c',
  'lifecycle.c',
  'notes.c',
  'publish.c',
  'refresh.c',
  'snapshot.c',
  'transaction.c',
  'writes.c',
)

subdir('model')
subdir('schema')
subdir('store')
