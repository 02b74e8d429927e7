coordinator_sources += files(
  'describer.c',
  'holdings.c',
  'intake.c',
  'listed.c',
  'members.c',
  'peers.c',
  'roster.c',
  'workers.c',
  'written.c',
)
