test_programs = [
  executable('object_tool', 'tools/object_tool.c', dependencies: skein, build_by_default: false),
  executable(
    'planted_race',
    'sanitizers/planted_race.c',
    dependencies: skein,
    c_args: '-Wno-unused-parameter',
    build_by_default: false,
  ),
]

executable('sketch_error', 'measure/sketch_error.c', dependencies: skein, build_by_default: false)
executable(
  'simulate',
  'measure/simulate.c',
  'unit/simulation.c',
  dependencies: skein,
  build_by_default: false,
)

if get_option('tests')
  subdir('unit')
  alias_target('test-programs', test_programs)
endif

if get_option('fuzz')
  subdir('fuzz')
endif
