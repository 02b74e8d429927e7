project(
  'skein',
  'c',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized', 'b_lundef=false'],
)

compiler = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSKEIN_VERSION="@0@"'.format(meson.project_version()),
  compiler.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat-security',
    '-Wvla',
    '-Wno-missing-field-initializers',
    '-ffunction-sections',
    '-fdata-sections',
    '-fno-omit-frame-pointer',
    '-fstack-protector-strong',
  ),
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')
# DuckDB must find the operator new of common/allocation_guard.c.
add_project_link_arguments('-Wl,--export-dynamic-symbol=_Znwm,--export-dynamic-symbol=_Znam', language: 'c')

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

duckdb_dir = get_option('duckdb_dir')
if duckdb_dir == ''
  duckdb_dir = run_command('scripts/fetch-duckdb', check: true).stdout().strip()
endif
duckdb = declare_dependency(
  dependencies: compiler.find_library('duckdb', dirs: [duckdb_dir, duckdb_dir / 'lib']),
  compile_args: ['-isystem' + duckdb_dir, '-isystem' + duckdb_dir / 'include'],
)

libraries = [duckdb, dependency('threads'), compiler.find_library('m'), dependency('msgpack-c', 'msgpack')]
libraries += compiler.find_library('roaring')
foreach name : [
  'expat',
  'jansson',
  'libcurl',
  'libevent',
  'libevent_openssl',
  'libevent_pthreads',
  'libidn',
  'liblz4',
  'libpq',
  'libxxhash',
  'libzstd',
  'openssl',
  'snappy',
  'sqlite3',
  'zlib',
]
  libraries += dependency(name, include_type: 'system')
endforeach

includes = include_directories('include', '.')

# One static library a folder, so that a test pulls in only the objects that it uses.
subdir('common')
subdir('planner')
subdir('coordinator')
subdir('worker')
subdir('cli')

parts = []
foreach name, sources : {
  'cli': cli_sources,
  'coordinator': coordinator_sources,
  'worker': worker_sources,
  'planner': planner_sources,
  'common': common_sources,
}
  parts += static_library(name, sources, include_directories: includes, dependencies: libraries, pic: false)
endforeach
skein = declare_dependency(link_with: parts, include_directories: includes, dependencies: libraries)

executable(
  'skein',
  objects: parts[0].extract_all_objects(recursive: false),
  dependencies: skein,
  install: true,
  install_rpath: '$ORIGIN/../lib/skein',
)

subdir('packaging')
subdir('tests')
