launcher_sources += files(
  'listeners.c',
)
