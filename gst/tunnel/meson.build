logic_sources += files('cipsec-compress.c', 'cipsec-header.c', 'cipsec-restore.c', 'llq-join.c', 'llq-ledger.c',
  'llq.c')
