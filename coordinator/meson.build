coordinator_sources = files(
  'coordinator.c',
  'election.c',
)

subdir('catalog')
subdir('cluster')
subdir('source')
subdir('source/object')
subdir('lake')
subdir('roles')
subdir('query_log')
subdir('scheduler')
subdir('session')
subdir('system')
subdir('postgres')
subdir('statement')
subdir('storage')
subdir('wire')
subdir('write')
subdir('status')
