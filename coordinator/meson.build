coordinator_sources = files(
)

subdir('client')
subdir('catalog')
subdir('cluster')
subdir('scheduler')
subdir('status')
