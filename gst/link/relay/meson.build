logic_sources += files('client.c', 'members.c', 'server.c', 'wire.c')
