launcher_sources += files(
  'base64.c',
  'envelope.c',
  'keys.c',
  'pem.c',
  'predicate.c',
  'receipt.c',
)
