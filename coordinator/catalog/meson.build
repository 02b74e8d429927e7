coordinator_sources += files(
)
