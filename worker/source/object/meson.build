worker_sources += files(
  'ahead.c',
  'cache.c',
  'footer.c',
  'located.c',
  'objects.c',
  'remote.c',
  'stand_in.c',
)
