worker_sources = files(
)

subdir('source')
