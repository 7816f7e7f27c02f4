element_sources += files('channel.c', 'find.c', 'metas.c', 'register.c', 'seats.c', 'sink_pad.c',
  'source_pad.c')
