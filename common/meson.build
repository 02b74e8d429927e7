common_sources = files(
)

subdir('block')
subdir('rpc')
subdir('rows')
