element_tests += [
  ['channel/admission.c', 'channel/rig.c'],
  ['channel/messages.c', 'channel/rig.c'],
  ['channel/streams.c', 'channel/rig.c'],
]
