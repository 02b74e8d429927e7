worker_sources += files(
  'block.c',
  'csv.c',
  'expression.c',
  'function.c',
  'input.c',
  'json.c',
  'layout.c',
  'records.c',
  'rows.c',
  'spelling.c',
  'survey.c',
  'values.c',
)
