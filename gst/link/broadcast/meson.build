logic_sources += files('broadcast.c', 'broadcaster.c', 'listener.c')
