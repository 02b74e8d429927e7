coordinator_sources += files(
  'conversion.c',
  'memo.c',
  'print.c',
  'print_query.c',
  'signature.c',
  'spelling.c',
  'template.c',
  'tree.c',
  'typing.c',
  'values.c',
  'walk.c',
)
