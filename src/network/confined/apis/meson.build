net_sources += files(
  'anthropic.c',
  'api.c',
  'aws_frames.c',
  'events.c',
  'gemini.c',
  'meter.c',
  'openai.c',
  'platform.c',
  'tiers.c',
  'truncate_strings.c',
)
