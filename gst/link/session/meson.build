logic_sources += files('beacons.c', 'cells.c', 'punching.c', 'session.c', 'tidings.c')
