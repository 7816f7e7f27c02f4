element_sources += files('arrival.c', 'events.c', 'peer_caps.c', 'refusal.c', 'upstream.c')
