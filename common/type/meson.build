common_sources += files(
  'merge.c',
  'names.c',
  'parse.c',
  'type.c',
)
