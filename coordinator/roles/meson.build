coordinator_sources += files(
  'mask.c',
  'resource_group.c',
  'role.c',
)
