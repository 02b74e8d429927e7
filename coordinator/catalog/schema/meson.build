coordinator_sources += files(
  'conventions.c',
  'dialects.c',
  'schema.c',
  'shape.c',
)
