element_sources += files('keyring.c', 'options.c', 'reporting.c', 'station.c')
