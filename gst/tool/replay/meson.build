tool_sources += files('capture.c', 'datagram.c', 'doubts.c', 'key_log.c', 'listing.c', 'opener.c',
  'options.c', 'pcapng.c', 'player.c', 'replay.c', 'streams.c')
