launcher_sources += files(
  'conversation.c',
  'events.c',
  'install.c',
  'lane.c',
  'launch.c',
  'libraries.c',
  'schema_check.c',
  'schema_validate.c',
  'transcript.c',
  'tree.c',
)

# The folder policies/lanes/some-cli makes a lane of `lane_some_cli` in some_cli.c.
entries = []
foreach name : run_command('ls', meson.project_source_root() / 'policies/lanes',
                           check: true).stdout().split()
  launcher_sources += files(name.underscorify() + '.c')
  entries += 'X(lane_@0@)'.format(name.underscorify())
endforeach
configure_file(output: 'registry.h', configuration: {'LANES(X)': ' '.join(entries)})
