coordinator_sources += files(
  'command.c',
  'command_session.c',
  'copy.c',
  'execute.c',
  'job.c',
  'portal.c',
  'save.c',
  'stream.c',
  'transaction.c',
)
