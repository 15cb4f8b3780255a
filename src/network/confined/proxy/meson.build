net_sources += files(
  'destination.c',
  'proxy.c',
  'relay.c',
  'tunnel.c',
)
