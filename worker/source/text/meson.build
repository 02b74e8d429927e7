worker_sources += files(
  'csv.c',
  'dialect.c',
  'json.c',
  'records.c',
  'spelling.c',
  'text.c',
  'values.c',
)
