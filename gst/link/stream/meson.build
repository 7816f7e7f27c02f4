logic_sources += files('climb.c', 'epoch.c', 'format.c', 'inbound.c', 'meter.c', 'outbound.c',
  'padding.c', 'receiver.c', 'repair.c', 'reports.c', 'sender.c', 'streams.c')
