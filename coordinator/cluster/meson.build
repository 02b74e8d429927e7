coordinator_sources += files(
  'membership.c',
)
