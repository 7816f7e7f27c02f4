logic_sources += files('capacity.c', 'frames.c', 'law.c', 'limit.c', 'load.c', 'path.c',
  'policer.c')
