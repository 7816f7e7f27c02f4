tool_sources += files('capture.c', 'datagram.c', 'doubts.c', 'options.c', 'player.c', 'replay.c',
  'streams.c')
