launcher_sources += files(
  'loop.c',
  'network.c',
  'network_config.c',
  'network_process.c',
  'network_reports.c',
  'agent.c',
  'agent_verdict.c',
  'git.c',
  'workspace.c',
)
