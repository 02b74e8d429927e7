common_sources = files(
  'arena.c',
  'buffer.c',
  'error.c',
  'fault.c',
  'file.c',
  'lexer.c',
  'log.c',
  'loop.c',
  'machine.c',
  'table.c',
  'units.c',
)

subdir('block')
subdir('rpc')
subdir('rows')
subdir('type')
