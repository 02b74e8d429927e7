planner_sources += files(
  'balance.c',
  'commit.c',
  'count.c',
  'cut.c',
  'fragment.c',
  'measure.c',
  'message.c',
  'place.c',
  'small_first.c',
  'untwist.c',
  'validate.c',
)
