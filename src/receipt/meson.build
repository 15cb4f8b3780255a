launcher_sources += files(
  'base64.c',
  'envelope.c',
  'git.c',
  'keys.c',
  'observation.c',
  'pem.c',
  'predicate.c',
  'read.c',
  'receipt.c',
  'seal.c',
  'stage.c',
  'usage.c',
)
