coordinator_sources += files(
  'pg_catalog.c',
  'setup.c',
  'system.c',
  'system_rows.c',
)
