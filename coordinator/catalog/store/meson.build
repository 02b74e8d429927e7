coordinator_sources += files(
  'copy.c',
  'load.c',
  'location.c',
  'migrate.c',
  'postgres.c',
  'save.c',
  'sqlite.c',
  'users.c',
)
