planner_sources += files(
)
