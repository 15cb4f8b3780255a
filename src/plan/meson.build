launcher_sources += files(
  'agent.c',
  'agent_cli.c',
  'agent_texts.c',
  'git.c',
)
