common_sources += files(
  'check.c',
  'format.c',
  'index.c',
  'keywords.c',
  'pattern.c',
  'uri.c',
  'validate.c',
)
