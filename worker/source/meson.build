worker_sources += files(
  'csv.c',
  'dialect.c',
  'format.c',
  'json.c',
  'kinds.c',
  'parquet.c',
  'part.c',
  'partition.c',
  'records.c',
  'scan.c',
  'sources.c',
  'spelling.c',
  'survey.c',
  'text.c',
  'values.c',
  'walk.c',
  'write.c',
)

subdir('postgres')
