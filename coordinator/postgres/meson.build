coordinator_sources += files(
  'decode.c',
  'dialect.c',
  'inference.c',
  'parameters.c',
  'pg_catalog.c',
  'setup.c',
  'system.c',
  'system_rows.c',
)
subdir('input')
