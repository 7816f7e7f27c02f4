logic_sources += files('answerer.c', 'dialler.c', 'handshake.c', 'strangers.c')
