launcher_sources += files(
  'errands.c',
  'protocol.c',
  'rights.c',
  'upcalls.c',
  'worker.c',
)

worker_sources += files(
  'confined/confine.c',
  'confined/planning.c',
  'uplink.c',
)
