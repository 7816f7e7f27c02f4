element_sources += files('destinations.c', 'io_loop.c', 'lookup.c', 'own_addresses.c',
  'sockaddr.c', 'tcp.c', 'transports.c', 'udp.c')
