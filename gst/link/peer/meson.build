logic_sources += files('claims.c', 'messages.c', 'peer.c', 'tenure.c')
