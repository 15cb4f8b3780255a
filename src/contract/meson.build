common_sources += files(
  'hosts.c',
  'provider.c',
  'authority.c',
  'boundary.c',
  'contract.c',
  'limits.c',
  'reader.c',
)
