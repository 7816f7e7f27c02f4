logic_sources += files('address.c')
