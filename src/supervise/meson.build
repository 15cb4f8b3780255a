launcher_sources += files(
  'loop.c',
)
