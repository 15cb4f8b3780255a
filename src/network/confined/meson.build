net_dependencies = [
  dependency('libcurl', version: '>=7.80'),
  dependency('libevent_extra', version: '>=2.1'),
  dependency('libevent_core'),
  dependency('libmicrohttpd'),
  dependency('libseccomp'),
  dependency('libzstd'),
  dependency('threads'),
  dependency('zlib'),
]
net_sources = files(
  'config.c',
  'confine.c',
  'headers.c',
  'inbound.c',
  'redact.c',
  'report.c',
  'route.c',
  'server.c',
  'tally.c',
  'upstream.c',
)
subdir('apis')
subdir('direct')
subdir('gateway')
subdir('proxy')
subdir('services')
