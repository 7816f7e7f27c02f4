logic_sources += files('admission.c', 'endpoint.c', 'roster.c')
