logic_sources += files('cells.c', 'session.c')
