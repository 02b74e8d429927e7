worker_sources = files(
  'cte.c',
  'process.c',
  'prefetch.c',
  'queries.c',
  'reads.c',
  'roster.c',
  'scratch.c',
  'state.c',
  'task.c',
  'uplink.c',
  'worker.c',
)

subdir('exchange')
subdir('execution')
subdir('source')
subdir('source/object')
subdir('write')
