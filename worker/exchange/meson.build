worker_sources += files(
  'budget.c',
  'fetch.c',
  'gauge.c',
  'serve.c',
  'store.c',
  'writer.c',
)
