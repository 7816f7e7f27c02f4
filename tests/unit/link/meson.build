unit_tests += [
  ['link/broadcast.c'],
  ['link/climb.c'],
  ['link/faults.c'],
  ['link/files.c'],
  ['link/handshakes.c'],
  ['link/masquerade.c'],
  ['link/padding.c'],
  ['link/quantum.c'],
  ['link/strangers.c'],
  ['link/streams.c'],
  ['link/vectors.c'],
]
trial = ['link/trial/trial.c', 'link/trial/wire.c']
subdir('rate')
subdir('repair')
