logic_sources += files('address.c', 'beacon.c', 'choice.c', 'copies.c', 'path.c', 'paths.c')
