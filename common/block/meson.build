common_sources += files(
  'sketch.c',
)
