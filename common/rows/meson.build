common_sources += files(
  'binary.c',
  'encoder.c',
  'numbers.c',
  'text.c',
  'times.c',
  'types.c',
)
