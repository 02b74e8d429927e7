coordinator_sources += files(
  'mask.c',
  'role.c',
)
