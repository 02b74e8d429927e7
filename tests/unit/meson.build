# Each NAME is the cmocka program test_NAME.c. One a line.
unit_tests = [
  'binder',
  'codec',
  'objects',
  'emit',
  'cte',
  'execution',
  'page_cache',
  'rows',
  'sketch',
  'transport',
  'link',
  'map',
  'machine',
  'type',
  'planner',
  'scheduler',
  'adapt',
]

# Helpers that several tests share. One a line.
support_sources = files(
  'planning.c',
  'simulation.c',
)

cmocka = dependency('cmocka')
support = static_library('support', support_sources, dependencies: [skein, cmocka], build_by_default: false)

foreach name : unit_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    link_with: support,
    dependencies: [skein, cmocka],
    c_args: '-Wno-unused-parameter',
    build_by_default: false,
  )
  test_programs += program
  test(name, program, timeout: 300, workdir: meson.project_source_root())
endforeach
