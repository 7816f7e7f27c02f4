element_sources += files('file_watch.c', 'keyring.c', 'options.c', 'reporting.c', 'running.c',
  'station.c')
