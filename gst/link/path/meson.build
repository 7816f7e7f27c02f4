logic_sources += files('address.c', 'paths.c')
