launcher_sources += files(
  'arguments.c',
  'print.c',
)
