element_sources += files('channel.c', 'find.c', 'register.c', 'sink_pad.c', 'source_pad.c')
