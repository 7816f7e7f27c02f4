element_sources += files('borrow.c', 'call.c', 'coder.c', 'encoders.c', 'fold.c', 'framer.c', 'hang_up.c',
  'input.c', 'properties.c', 'register.c', 'tags.c', 'timing.c')
