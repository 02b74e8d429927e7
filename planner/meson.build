planner_sources = files(
  'expression.c',
  'node.c',
  'settings.c',
)

subdir('bind')
subdir('import')
subdir('emit')
subdir('distribute')
subdir('rewrite')
subdir('adapt')
subdir('explain')
