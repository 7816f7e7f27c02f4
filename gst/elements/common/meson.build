element_sources += files('events.c', 'peer_caps.c', 'refusal.c')
