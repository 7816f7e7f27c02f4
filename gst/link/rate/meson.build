logic_sources += files('capacity.c', 'frames.c', 'law.c', 'load.c', 'path.c')
