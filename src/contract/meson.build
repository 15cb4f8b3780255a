common_sources += files(
  'provider.c',
)
