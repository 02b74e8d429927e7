common_sources += files(
  'builder.c',
  'layout.c',
  'pack.c',
  'reader.c',
  'sketch.c',
  'source.c',
)
