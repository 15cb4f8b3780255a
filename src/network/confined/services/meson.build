net_sources += files(
  'path.c',
  'reply.c',
  'served.c',
  'services.c',
)
