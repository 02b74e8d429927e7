coordinator_sources += files(
  'access.c',
  'clients.c',
  'connection.c',
  'dispatch.c',
  'extended.c',
  'logging.c',
  'login.c',
  'scram.c',
  'simple.c',
  'users.c',
)
