init_sources = files(
  'call.c',
  'commands.c',
  'main.c',
  'paths.c',
  'receiver.c',
  'records.c',
  'restarts.c',
  'running.c',
)
