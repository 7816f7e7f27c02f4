logic_sources += files('climb.c', 'epoch.c', 'format.c', 'inbound.c', 'meter.c', 'outbound.c',
  'receiver.c', 'sender.c', 'streams.c')
