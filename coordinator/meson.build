coordinator_sources = files(
  'coordinator.c',
)

subdir('client')
subdir('catalog')
subdir('cluster')
subdir('scheduler')
subdir('status')
