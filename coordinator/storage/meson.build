coordinator_sources += files(
  'commit.c',
  'copies.c',
  'copying.c',
  'inner_query.c',
  'merge.c',
  'placement.c',
  'requests.c',
  'storage.c',
  'surplus.c',
)
