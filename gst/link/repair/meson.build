logic_sources += files('ahead.c', 'allowance.c', 'asker.c', 'bundle.c', 'history.c', 'parity.c', 'resender.c',
  'supplier.c')
