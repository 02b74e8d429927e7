coordinator_sources += files(
  'intake.c',
  'lister.c',
  'prefix.c',
  'stores.c',
  'ticker.c',
  'warehouse.c',
)
