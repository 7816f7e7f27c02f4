element_sources += files('base.c', 'caps_text.c', 'opener.c', 'dscp.c', 'sealer.c', 'register.c',
  'gate.c', 'sealing.c', 'sizer.c')
