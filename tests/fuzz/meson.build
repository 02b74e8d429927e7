# Each NAME is the libFuzzer target fuzz_NAME.c; its seeds, if any, are in corpus/NAME/. One a line.
fuzz_targets = [
  'block',
  'footer',
  'lake',
  'functions',
  'layout',
  'client',
  'import',
  'rpc',
  'sketch',
  'store',
]

foreach name : fuzz_targets
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.c',
    dependencies: skein,
    c_args: '-Wno-missing-prototypes',
    link_args: '-fsanitize=fuzzer',
  )
endforeach
