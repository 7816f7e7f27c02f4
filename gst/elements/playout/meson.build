element_sources += files('adaptiveplayout.c', 'base.c', 'caps.c', 'convert.c', 'input.c',
  'output.c', 'properties.c', 'register.c', 'story.c', 'stats.c', 'voiceplayout.c')
