launcher_sources += files(
  'arguments.c',
  'keygen.c',
  'print.c',
  'show.c',
  'show_advice.c',
  'show_page.c',
  'show_summary.c',
  'verify.c',
  'qualify.c',
)
