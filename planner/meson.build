planner_sources = files(
  'layout.c',
  'plan.c',
  'rules.c',
  'settings.c',
)

subdir('logical')
subdir('cost')
subdir('physical')
subdir('bind')
subdir('import')
subdir('adapt')
subdir('distribute')
subdir('rewrite')
subdir('emit')
subdir('fragment')
subdir('explain')
