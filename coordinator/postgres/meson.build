coordinator_sources += files(
  'decode.c',
  'dialect.c',
  'inference.c',
  'parameters.c',
)
subdir('input')
subdir('syntax')
subdir('rules')
