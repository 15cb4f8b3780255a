# The filter is generated now, so that the launcher neither links libseccomp nor waits for it.
filter_generator = executable('filter-generator', 'filter_generator.c', native: true,
                              c_args: source_args,
                              dependencies: dependency('libseccomp', version: '>=2.5', native: true))
launcher_sources += custom_target('filter', output: 'filter.c', capture: true,
                                  command: [filter_generator, host_machine.cpu_family()])

launcher_sources += files(
  'channel.c',
  'command.c',
  'diagnosis.c',
  'init.c',
  'listeners.c',
  'privileges.c',
  'processes.c',
  'reaper.c',
  'root.c',
  'rules.c',
  'sandbox.c',
  'store.c',
)
