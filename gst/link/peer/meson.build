logic_sources += files('claims.c', 'media.c', 'messages.c', 'peer.c', 'tenure.c')
