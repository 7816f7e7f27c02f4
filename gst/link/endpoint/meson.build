logic_sources += files('admission.c', 'endpoint.c', 'relaying.c', 'roster.c')
