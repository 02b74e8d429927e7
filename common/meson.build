common_sources = files(
  'allocation_guard.c',
  'arena.c',
  'buffer.c',
  'destination.c',
  'error.c',
  'fault.c',
  'file.c',
  'lexer.c',
  'identifier.c',
  'log.c',
  'loop.c',
  'machine.c',
  'names.c',
  'paths.c',
  'report.c',
  'table.c',
  'units.c',
  'workarounds.c',
)

subdir('block')
subdir('functions')
subdir('lake')
subdir('object')
subdir('rpc')
subdir('rows')
subdir('type')
