coordinator_sources += files(
  'conventions.c',
  'headers.c',
  'schema.c',
  'shape.c',
)
