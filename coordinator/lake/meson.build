coordinator_sources += files(
  'lakes.c',
  'pin.c',
  'remote.c',
  'rest/client.c',
  'rest/listed.c',
  'rest/source.c',
  'rest/tables.c',
  'rest/write.c',
  'table.c',
)
