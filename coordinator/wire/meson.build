coordinator_sources += files(
  'access.c',
  'clients.c',
  'connection.c',
  'dispatch.c',
  'extended.c',
  'logging.c',
  'login.c',
  'password_check.c',
  'simple.c',
  'throttle.c',
  'users.c',
  'welcome.c',
)
