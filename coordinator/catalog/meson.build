coordinator_sources += files(
  'catalog.c',
  'census.c',
  'changes.c',
  'replicas.c',
  'schema.c',
  'snapshot.c',
  'splits.c',
  'state.c',
  'sweep.c',
  'update.c',
  'views.c',
  'writes.c',
)
