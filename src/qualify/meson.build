launcher_sources += files(
  'qualify.c',
  'record.c',
  'rehearsal.c',
  'trial.c',
)
