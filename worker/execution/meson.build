worker_sources += files(
  'bridge.c',
  'ceiling.c',
  'cursor.c',
  'engine.c',
  'execution.c',
  'functions.c',
  'gate.c',
  'open.c',
  'profile.c',
  'runner.c',
  'sql.c',
  'turns.c',
)
