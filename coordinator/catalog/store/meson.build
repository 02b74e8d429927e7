coordinator_sources += files(
  'backup.c',
  'load.c',
  'migrate.c',
  'save.c',
  'sqlite.c',
)
