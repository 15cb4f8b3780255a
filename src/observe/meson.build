launcher_sources += files(
  'commands.c',
  'denials.c',
  'known_paths.c',
  'log.c',
  'observe.c',
  'reported.c',
  'ruling.c',
  'shelf.c',
)
