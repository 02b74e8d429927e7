cli_sources = files(
  'backup.c',
  'children.c',
  'client.c',
  'local.c',
  'main.c',
  'option_table.c',
  'options.c',
  'printer.c',
  'probe.c',
  'script.c',
  'services.c',
  'user.c',
)
