unit_tests += [
  ['link/broadcast.c'],
  ['link/climb.c'],
  ['link/faults.c'],
  ['link/files.c'],
  ['link/handshakes.c'],
  ['link/masquerade.c'],
  ['link/quantum.c'],
  ['link/strangers.c'],
  ['link/streams.c'],
  ['link/vectors.c'],
]
subdir('rate')
