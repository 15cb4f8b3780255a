common_sources += files(
  'hosts.c',
  'provider.c',
)
