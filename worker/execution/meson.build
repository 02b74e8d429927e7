worker_sources += files(
  'bridge.c',
  'engine.c',
  'execution.c',
  'open.c',
  'runner.c',
  'sql.c',
  'statement.c',
)
