coordinator_sources += files(
  'clients.c',
  'connection.c',
  'login.c',
  'protocol.c',
  'scram.c',
  'users.c',
)
