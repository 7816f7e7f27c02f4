logic_sources += files('guests.c', 'stamps.c')
