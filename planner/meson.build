planner_sources = files(
)

subdir('bind')
subdir('import')
subdir('emit')
subdir('distribute')
subdir('rewrite')
subdir('adapt')
subdir('explain')
