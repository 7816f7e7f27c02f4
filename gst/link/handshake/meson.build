logic_sources += files('answerer.c', 'dialler.c', 'handshake.c', 'refusals.c', 'strangers.c')
