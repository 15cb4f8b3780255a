common_sources += files(
  'arena.c',
  'buffer.c',
  'digest.c',
  'error.c',
  'file.c',
  'json.c',
  'json_parse.c',
  'landlock.c',
  'path.c',
  'places.c',
  'system.c',
  'text.c',
)
