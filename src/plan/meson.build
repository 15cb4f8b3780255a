launcher_sources += files(
  'environment.c',
  'hardware.c',
  'mounts.c',
  'open.c',
  'plan.c',
  'prepared.c',
  'print.c',
  'toolchains.c',
  'view.c',
)

# The steps that look at files which a run could have written.
worker_sources += files(
  'build.c',
  'closed.c',
  'details.c',
  'executable.c',
  'grants.c',
  'interpreter.c',
  'linked.c',
  'mount_order.c',
  'needs.c',
  'notices.c',
  'protection.c',
  'redirect.c',
  'script.c',
  'tool_settings.c',
  'unmounted.c',
)
