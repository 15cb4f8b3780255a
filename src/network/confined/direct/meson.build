net_sources += files(
  'addresses.c',
  'direct.c',
  'dns.c',
  'inside.c',
  'packet.c',
  'published.c',
)
