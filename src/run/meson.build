launcher_sources += files(
  'acceptance.c',
  'delivery.c',
  'plan_message.c',
  'planning.c',
  'qualify.c',
  'results.c',
  'revocation.c',
  'supervise.c',
  'test_run.c',
  'trial.c',
)
