coordinator_sources += files(
  'conventions.c',
  'schema.c',
  'shape.c',
)
