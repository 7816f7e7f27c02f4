element_sources += files('io_loop.c', 'lookup.c', 'sockaddr.c', 'tcp.c', 'transports.c', 'udp.c')
