worker_sources += files(
  'budget.c',
  'fetch.c',
  'serve.c',
  'store.c',
  'writer.c',
)
